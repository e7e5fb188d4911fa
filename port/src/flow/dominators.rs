//! Which nodes of a graph lie on every path to which, by Cooper, Harvey and Kennedy's method.

pub struct Dominators {
    /// The nodes that node 0 reaches, each before those that it has a forward edge to.
    pub order: Vec<usize>,
    /// Each node's position in `order`.
    pub rank: Vec<usize>,
    /// The nodes that are reached and have an edge to each, once each.
    pub predecessors: Vec<Vec<usize>>,
    /// Each node's immediate dominator.
    pub parent: Vec<usize>,
}

const NONE: usize = usize::MAX;

impl Dominators {
    pub fn of(successors: &[Vec<usize>]) -> Self {
        let len = successors.len();
        let (mut order, mut seen) = (Vec::new(), vec![false; len]);
        // Later nodes are visited first, so that the order follows the source where it can.
        let sorted = |node: usize| {
            let mut targets = successors[node].clone();
            targets.sort_unstable();
            targets.dedup();
            (node, targets)
        };
        let (mut stack, mut predecessors) = (vec![sorted(0)], vec![Vec::new(); len]);
        seen[0] = true;
        while let Some((node, targets)) = stack.last_mut() {
            let Some(target) = targets.pop() else {
                order.extend(stack.pop().map(|(node, _)| node));
                continue;
            };
            predecessors[target].push(*node);
            if !std::mem::replace(&mut seen[target], true) {
                stack.push(sorted(target));
            }
        }
        order.reverse();
        let (mut rank, mut parent) = (vec![NONE; len], vec![NONE; len]);
        order.iter().enumerate().for_each(|(at, &node)| rank[node] = at);
        parent[0] = 0;
        let mut is_changed = true;
        while std::mem::take(&mut is_changed) {
            for &node in &order[1..] {
                let meet = |mut a: usize, mut b: usize| {
                    while a != b {
                        if rank[a] > rank[b] { a = parent[a] } else { b = parent[b] }
                    }
                    a
                };
                let known = predecessors[node].iter().copied().filter(|&from| parent[from] != NONE);
                let found = known.reduce(meet).unwrap_or(NONE);
                is_changed |= std::mem::replace(&mut parent[node], found) != found;
            }
        }
        Self { order, rank, predecessors, parent }
    }

    pub fn is_reached(&self, node: usize) -> bool {
        self.rank[node] != NONE
    }

    /// Whether every path to `node`, which is reached, passes `ancestor`.
    pub fn dominates(&self, ancestor: usize, mut node: usize) -> bool {
        while self.rank[node] > self.rank[ancestor] {
            node = self.parent[node];
        }
        node == ancestor
    }

    /// The nodes whose edge to `node` closes a loop.
    pub fn latches(&self, node: usize) -> impl Iterator<Item = usize> {
        self.predecessors[node]
            .iter()
            .copied()
            .filter(move |&from| self.rank[from] >= self.rank[node])
    }

    /// Whether every loop is entered only at its head.
    pub fn is_reducible(&self) -> bool {
        self.order.iter().all(|&node| self.latches(node).all(|latch| self.dominates(node, latch)))
    }
}
