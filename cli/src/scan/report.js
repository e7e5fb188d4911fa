// The page reads well without this. It adds the filter and colours, and only ever writes text.
"use strict";

const filter = document.getElementById("filter");
const files = [...document.querySelectorAll(".file")];

function applyFilter() {
  const words = filter.elements.text.value.toLowerCase().split(/\s+/);
  for (const file of files) {
    const text = file.dataset.words.toLowerCase();
    file.hidden = !file.classList.contains(filter.elements.kind.value) || !words.every(word => text.includes(word));
  }
  filter.elements.shown.value = `${files.filter(file => !file.hidden).length} of ${files.length}`;
}

/** @param {string} hash */
function reveal(hash) {
  const file = files.find(file => `#${file.id}` === hash);
  if (!file) return;
  if (file.hidden) {
    filter.reset();
    applyFilter();
  }
  file.open = true;
  file.scrollIntoView();
}

const WORDS = `auto bool break case class const constant constexpr continue default do else enum extern for
  global half if inline kernel local private restrict return signed sizeof static struct switch template
  typedef typename union unsigned using void volatile while size_t (?:u?(?:char|short|int|long)|float|double)\\d*
  __(?:global|device|host|shared|constant|restrict|forceinline|attribute)__`.split(/\s+/).join("|");
const TOKENS = new RegExp(
  String.raw`(?<comment>//.*|/\*[^]*?\*/)|(?<literal>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|\b\d[\w.]*)` +
    String.raw`|(?<word>\b(?:${WORDS})\b|#\w+)`,
  "g",
);

/** @param {HTMLElement} listing */
function colour(listing) {
  const text = listing.textContent;
  let end = 0;
  listing.textContent = "";
  for (const token of text.matchAll(TOKENS)) {
    const span = document.createElement("span");
    span.className = Object.keys(token.groups).find(kind => token.groups[kind]);
    span.textContent = token[0];
    listing.append(text.slice(end, token.index), span);
    end = token.index + token[0].length;
  }
  listing.append(text.slice(end));
}

// Only listings that come into view are coloured, so that a large page opens quickly.
const watcher = new IntersectionObserver(changes => {
  for (const { target } of changes.filter(change => change.isIntersecting)) {
    watcher.unobserve(target);
    colour(target);
  }
});
document.querySelectorAll(".pair pre:last-child").forEach(listing => watcher.observe(listing));

filter.hidden = false;
filter.addEventListener("input", applyFilter);
filter.addEventListener("submit", event => event.preventDefault());
document.addEventListener("click", event => reveal(event.target.hash));
applyFilter();
reveal(location.hash);
