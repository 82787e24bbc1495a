// What belongs to the reader and not to the view: the theme, and whether the arms fit side by side.

const THEME = "armrunner-theme";
const [WIDTH_FOR_AN_ARM, WIDTH_FOR_THE_REST] = [200, 360];
const root = document.documentElement;

// A browser may refuse storage to a file. The theme then lasts until the page is closed.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function toggleTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  withStorage((storage) => storage.setItem(THEME, root.dataset.theme));
}

function setUpAppearance() {
  root.dataset.theme = withStorage((storage) => storage.getItem(THEME)) ?? "";
  byId("theme").addEventListener("click", toggleTheme);
  const narrow = matchMedia(`(max-width: ${Math.max(2, data.arms.length) * WIDTH_FOR_AN_ARM + WIDTH_FOR_THE_REST}px)`);
  narrow.onchange = () => root.classList.toggle("stacked", narrow.matches);
  narrow.onchange();
}
