//! The limits of CUB, Thrust and libcu++.

use crate::project::{Project, holds};

#[test]
fn what_they_lack_is_refused_by_name() {
    let source = "#include <cub/cub.cuh>
        #include <cuda/barrier>
        cub::GridBarrier barrier;
        __global__ void k() { cub::BlockScan<int, 32>().Sideways(); }
        cuda::stream_ref stream;";
    let project = Project::new(&[("app.cu", source)]);
    let messages = project.fails("cuport cc app.cu");
    holds(&messages, &["error[C001]: `cuda/barrier` is a header of libcu++", "app.cu:2"]);
    for name in ["cub::GridBarrier", "cub::BlockScan::Sideways", "cuda::stream_ref"] {
        holds(&messages, &[&format!("error[C002]: `{name}` is not in")]);
    }
    holds(&project.ok("cuport scan ."), &["C002  `cub::GridBarrier`: "]);
}
