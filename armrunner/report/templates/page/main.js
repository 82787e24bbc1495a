// Drawing whatever the address names, and following the page's own links.

const writtenLinks = all('a[href^="#"]').map((link) => [link, viewAt(link.hash)]);
const runTitle = document.title;
let overviewLeftAt = null;

// Without a position, the view opens at the place that it names.
async function draw(position) {
  const turn = (awaited = { position, actions: [] });
  byId("overview").hidden = Boolean(view.task);
  byId("block").hidden = !view.task;
  byId("block").ariaBusy = true;
  byId("block").replaceChildren();
  document.title = view.task ? `${view.task} · ${runTitle}` : runTitle;
  if (!view.task) drawGrid();
  for (const [link, parts] of writtenLinks) {
    link.href = parts.family ? addressOf(parts) : linkTo(parts);
  }
  if (view.task) {
    const finish = await beginBlock();
    if (awaited !== turn) return;
    finish();
  }
  takePlace(position);
  awaited = null;
  byId("block").ariaBusy = false;
  turn.actions.forEach((action) => action());
  writeAddressSoon();
}

function onClick(event) {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const isBack = link.id === "back";
  if (!view.task) overviewLeftAt = currentPosition();
  visit(link.getAttribute("href"), isBack ? overviewLeftAt : null);
  if (isBack) currentRowLink()?.closest("tr").scrollIntoView({ block: "nearest" });
}

history.scrollRestoration = "manual";
setUpAppearance();
setUpFilters();
byId("more").addEventListener("click", showMore);
addEventListener("click", onClick);
addEventListener("keydown", onKey);
addEventListener("popstate", followAddress);
addEventListener("scroll", writeAddressSoon, { capture: true, passive: true });
addEventListener("beforeunload", writeAddress);
followAddress();
