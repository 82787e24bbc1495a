// The reader's place within a view: the element that the address names, and how far everything has scrolled.

// While a task is loading there is nothing to scroll, so this holds the position that it will be given.
let awaited = null;

function currentPosition() {
  if (awaited) return awaited.position;
  return { y: scrollY, tables: all(".scroll").map((table) => [table.scrollLeft, table.scrollTop]) };
}

function namedPlace() {
  if (view.task) return byId(view.at) ?? document.querySelector(".fork");
  return byId(view.at) ?? currentRowLink() ?? (view.outcome || view.family || view.q ? byId("tasks") : null);
}

function takePlace(position) {
  const place = namedPlace();
  // A filter that is being used keeps the focus.
  if (!position || place !== byId("tasks")) (place ?? document.querySelector("#block h1"))?.focus({ preventScroll: true });
  if (position) {
    all(".scroll").forEach((table, index) => table.scrollTo(...(position.tables[index] ?? [0, 0])));
    scrollTo(0, position.y);
  } else if (place) place.scrollIntoView({ block: place.matches("a") ? "center" : "start" });
  else scrollTo(0, 0);
}

function goTo(element) {
  if (!element) return;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "start" });
  amend({ at: element.id });
}

// Go to the one of these that follows the current place, and from the last to the first.
function goToNext(selector, start) {
  const places = all(selector);
  const index = places.indexOf(namedPlace());
  goTo(index < 0 ? (start ?? places[0]) : places[(index + 1) % places.length]);
}
