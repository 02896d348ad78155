// The list, and the panel of the entry that is selected in it.

const panel = one("#panel");
const loaded = new Map();  // panels by their address, so that the next one shows at once
const KEPT_MS = 60_000;
let selected = null;  // {kind, id}

const rows = () => all("li:not([hidden]) > .row");
const rowOf = entry => all(".row").find(row => isSame(row.dataset, entry));
const isSame = (a, b) => a?.kind === b?.kind && a?.id === b?.id;
// No key acts on a report before the person has seen it.
const article = () => panel.ariaBusy === "true" ? null : one("article", panel);

function load({kind, id}) {
  const key = `${kind}=${id}`;
  if (!(Date.now() - loaded.get(key)?.time < KEPT_MS)) {
    loaded.set(key, {time: Date.now(), text: html("/panel", {[kind]: id})});
    loaded.get(key).text.catch(() => loaded.delete(key));
  }
  return loaded.get(key).text;
}

async function select(entry) {
  const isNew = !isSame(entry, selected);
  const mine = selected = entry && {kind: entry.kind, id: entry.id};
  const row = entry && rowOf(entry);
  one(".row[aria-current]")?.removeAttribute("aria-current");
  row?.setAttribute("aria-current", "true");
  row?.scrollIntoView({block: "nearest"});
  split.classList.toggle("clear", !entry);
  keepInAddress(entry);
  if (!entry) {
    panel.ariaBusy = "false";
    return panel.replaceChildren(one("#nothing").content.cloneNode(true));
  }
  if (isNew) panel.ariaBusy = "true";
  const found = await load(entry).catch(error => error);
  if (selected !== mine) return;
  if (found instanceof Error) showFailure(found, entry); else show(found, isNew);
  panel.ariaBusy = "false";
  const next = rows()[rows().indexOf(row) + 1];
  if (next) load(next.dataset);
}

function show(text, isNew) {
  const hadFocus = panel.contains(document.activeElement);
  const pointed = !isNew && one(".offer[aria-current]")?.dataset.predicted;
  panel.innerHTML = text;  // the server has escaped everyone's words
  if (hadFocus) panel.focus();
  const offers = all(".offer[data-verb]");
  const toAssign = split.dataset.view === "stale" && one(".offer[data-verb=assign]");
  const kept = all(".offer").find(offer => offer.dataset.predicted === pointed);
  point(kept || toAssign || offers.find(offer => offer.matches(".sure")) || offers[0]);
  if (isNew) one("#spoken").textContent = one("h2", panel).textContent;
  const added = one(".follow-ups");
  if (added) {
    html("/follow-ups", {id: selected.id}).then(
      found => added.innerHTML = found,
      error => added.append(element("h3", `The reporter's comments are missing. ${error.message}`)),
    );
  }
}

function showFailure(error, entry) {
  const again = element("button", error.status === 401 ? "Sign in" : "Try again");
  again.onclick = () => error.status === 401 ? location.reload() : select(entry);
  const back = element("button", "Back to the list");
  back.dataset.do = "back";
  back.className = "quiet narrow";
  const parts = [element("h2", "This cannot be shown"), element("p", error.message)];
  const made = element("div", ...parts, element("p", again), back);
  made.className = "empty";
  made.role = "alert";
  panel.replaceChildren(made);
}

function keepInAddress(entry) {
  const address = new URL(location);
  for (const name of ["id", "group"]) address.searchParams.delete(name);
  if (entry) address.searchParams.set(entry.kind, entry.id);
  history.replaceState(null, "", address);
}

function step(by) {
  const row = rows()[rows().indexOf(rowOf(selected)) + by];
  if (row) select(row.dataset);
}

function setListed(entry, listed) {
  const item = rowOf(entry)?.parentElement;
  if (!item || item.hidden !== listed) return;
  item.hidden = !listed;
  const count = one("#count");
  count.dataset.count = Number(count.dataset.count) + (listed ? 1 : -1);
  count.textContent = Number(count.dataset.count).toLocaleString("en");
}

// Takes the selected entry off the list, and shows the next.
function advance() {
  const place = rows().indexOf(rowOf(selected));
  setListed(selected, false);
  const next = rows()[Math.max(place, 0)] ?? rows().at(-1);
  if (next || !one("#more")) return select(next?.dataset ?? null);
  panel.ariaBusy = "true";
  reload(null);  // there are more than were listed
}

function point(offer) {
  one(".offer[aria-current]")?.removeAttribute("aria-current");
  offer?.setAttribute("aria-current", "true");
}

function pointOn(by) {
  const offers = all(".offer, .member input[type=checkbox]:enabled");
  const at = offers.indexOf(one(".offer[aria-current]") ?? document.activeElement);
  const offer = offers.at((at + by) % offers.length);
  offer?.focus();
  if (offer?.dataset.other && !one(".comparison").hidden) compare(offer);
}

async function compare(source) {
  const [own, both] = [one(".own"), one(".comparison")];
  const closing = !source || (!both.hidden && both.dataset.other === source.dataset.other);
  if (!closing) {
    try {
      both.innerHTML = await html("/compare", {id: article().dataset.id, other: source.dataset.other});
    } catch (error) {
      return warn({sentences: [error.message], status: error.status});
    }
    both.dataset.other = source.dataset.other;
    if (source.matches(".offer")) point(source);
  }
  [own.hidden, both.hidden] = [!closing, closing];
  if (!closing) one("h3", both).scrollIntoView({block: "nearest"});
}

one(".rows").addEventListener("click", event => {
  const row = event.target.closest(".row");
  if (!row || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  split.classList.add("reading");
  select(row.dataset).then(() => panel.focus());
});
panel.addEventListener("focusin", ({target}) => target.closest(".offer") && point(target.closest(".offer")));
// The ticks were made for the report that was kept until now, and hold only if this one had one.
panel.addEventListener("change", ({target}) => {
  if (target.type !== "radio") return;
  const own = one("[type=checkbox]", target.closest(".member"));
  const holds = own.checked;
  for (const tick of all(".member [type=checkbox]")) {
    tick.checked = holds && tick !== own && (tick.checked || tick.disabled);
    tick.disabled = tick === own;
  }
});
one(".filters").addEventListener("change", ({target}) => {
  if (target.name === "product") target.form.component.value = "";
  if (target.matches("select")) target.form.requestSubmit();
});
one(".filters").addEventListener("formdata", ({formData}) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

const asked = new URLSearchParams(location.search);
const askedKind = ["id", "group"].find(kind => asked.has(kind));
split.classList.toggle("reading", Boolean(askedKind));
select(askedKind ? {kind: askedKind, id: asked.get(askedKind)} : rows()[0]?.dataset ?? null);
