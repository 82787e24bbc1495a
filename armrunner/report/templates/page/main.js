// The address says what is shown, so that any view can be shared. Also the keys and the theme.

let openTask = null;

function route() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const left = openTask;
  openTask = parts.get("task");
  byId("overview").hidden = openTask !== null;
  byId("block").hidden = openTask === null;
  if (openTask !== null) return drawBlock(parts);
  byId("block").replaceChildren();
  if (!parts.has("outcome")) return byId(location.hash.slice(1))?.scrollIntoView();
  setFilters(parts);
  byId("tasks").scrollIntoView();
  gridLinks().find((link) => link.textContent === left)?.focus();
}

function toggleTheme() {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
}

const GRID_KEYS = { j: () => moveInGrid(1), k: () => moveInGrid(-1), "/": () => byId("search").focus(), t: toggleTheme };
const BLOCK_KEYS = {
  j: () => byId("next")?.click(),
  k: () => byId("previous")?.click(),
  p: () => reveal(document.querySelector(".fork") ?? document.querySelector(".parting")),
  d: () => reveal(document.querySelector(".diff")),
  t: toggleTheme,
  Escape: () => byId("back")?.click(),
};
const SEARCH_KEYS = { Enter: () => moveInGrid(1), Escape: () => byId("search").blur() };

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === byId("family")) return;
  const keys = event.target === byId("search") ? SEARCH_KEYS : openTask === null ? GRID_KEYS : BLOCK_KEYS;
  if (keys[event.key]) {
    event.preventDefault();
    keys[event.key]();
  }
}

setUpGrid();
byId("theme").addEventListener("click", toggleTheme);
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
route();
