// The address is the only state: `view` is its parsed form, and everything is drawn from that.
// How far the window has scrolled depends on its size, so that is kept with the address in the history, not in it.

const FIELDS = ["outcome", "family", "q", "rows", "row", "task", "attempt", "at", "toggled"];
// Browsers ignore or refuse a page that rewrites its address more than about a hundred times in ten seconds.
const [MOST_WRITES, WRITES_WITHIN_MS, PAUSE_MS] = [80, 10_000, 100];

let view = viewAt(location.hash);
let [recentWrites, nextWrite] = [[], 0];

function viewAt(hash) {
  const parts = new URLSearchParams(hash.slice(1).replace(/^\w+$/, "at=$&"));
  if (parts.has("call")) parts.set("at", `call-${parts.get("arm")}-${parts.get("call")}`);
  return Object.fromEntries([...parts].filter(([name, value]) => value && FIELDS.includes(name)));
}

function addressOf(parts) {
  return `#${new URLSearchParams(FIELDS.filter((name) => parts[name]).map((name) => [name, parts[name]]))}`;
}

// Every link carries the grid's filters along.
function linkTo(parts) {
  const { outcome, family, q, rows } = view;
  return addressOf({ outcome, family, q, rows, ...parts });
}

// Go to another view, which Back undoes.
function visit(address, position = null) {
  writeAddress();
  if (address !== addressOf(view)) history.pushState(position, "", address);
  view = viewAt(address);
  draw(position);
}

// Change this view without adding to the history. The caller draws the change.
function amend(changes) {
  view = viewAt(addressOf({ ...view, ...changes }));
  writeAddress();
}

function writeAddress() {
  clearTimeout(nextWrite);
  recentWrites = recentWrites.filter((time) => time > performance.now() - WRITES_WITHIN_MS);
  if (recentWrites.length >= MOST_WRITES) return writeAddressSoon();
  recentWrites.push(performance.now());
  const address = addressOf(view);
  history.replaceState(currentPosition(), "", address === "#" && !location.hash ? location.href : address);
}

function writeAddressSoon() {
  clearTimeout(nextWrite);
  nextWrite = setTimeout(writeAddress, PAUSE_MS);
}

function followAddress() {
  clearTimeout(nextWrite);
  view = viewAt(location.hash);
  draw(history.state);
}
