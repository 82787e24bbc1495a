// The keyboard. Each key acts on `view` and not on what has been drawn so far, so that none is lost to a quick hand.

function onceLoaded(action) {
  return () => (awaited ? awaited.actions.push(action) : action());
}

const GRID_KEYS = { j: () => moveInGrid(1), k: () => moveInGrid(-1), "/": () => byId("search").focus(), t: toggleTheme };
const BLOCK_KEYS = {
  j: () => moveToTask(1),
  k: () => moveToTask(-1),
  p: onceLoaded(() => goToNext(".parting", document.querySelector(".fork"))),
  d: onceLoaded(() => goToNext(".diff")),
  t: toggleTheme,
  Escape: () => byId("back").click(),
};
const SEARCH_KEYS = { Enter: () => rowLinks()[0]?.focus(), Escape: () => byId("search").blur() };

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const keys = view.task ? BLOCK_KEYS : event.target === byId("search") ? SEARCH_KEYS : GRID_KEYS;
  if (Object.hasOwn(keys, event.key)) {
    event.preventDefault();
    keys[event.key]();
  }
}
