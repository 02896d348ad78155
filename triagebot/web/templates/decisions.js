// The decisions, and the keys and buttons that make them.

const GOES_ON = ["severity", "move"];  // after these the report stays selected
const TITLES = {duplicate: "Duplicate of", severity: "Set the severity", move: "Move to", assign: "Assign to"};
const HINTS = {duplicate: "A report's number, or words of an open one", assign: "A name or an account"};
const SNOOZES = [["A day", 1], ["A week", 7], ["A month", 30]].map(([label, days]) => ({label, days}));

// A decision that finishes with the entry shows the next at once, and puts it back if it fails.
async function carryOut(path, body, finishes, entry = selected) {
  const answered = sent = post(path, body).then(result => ({...result, isDecision: true}));
  if (finishes && isSame(entry, selected)) advance(); else if (finishes) setListed(entry, false);
  const result = await answered;
  const isDone = result.state === "done";
  if (isDone && entry.kind === "group") {  // what is left of it is listed in another way
    panel.ariaBusy = "true";
    reload(null, result.sentences);
    return result;
  }
  for (const key of loaded.keys()) {
    const ids = [entry.id, ...result.ids ?? []];
    if (key.startsWith("group=") || ids.some(id => key === `id=${id}`)) loaded.delete(key);
  }
  if (!isDone) setListed(entry, true);
  rowOf(entry)?.classList.toggle("failed", !isDone && result.state !== "dry");
  if (isDone) tell(result.sentences, result.undoable ? {Undo: undo} : {});
  else if (result.state === "dry") tell(result.sentences);
  if (isSame(entry, selected) || (!selected && !isDone)) select(entry);
  return result;
}

function explain(result, entry, buttons = {}) {
  if (["done", "dry"].includes(result.state)) return;
  warn(result, {...buttons, "Show it": () => select(entry)});
}

// The versions are read as the request leaves, since an earlier decision may have renewed them.
async function decide(intent, holders = [article()], entry = selected, finishes = !GOES_ON.includes(intent.verb)) {
  const versions = () => Object.fromEntries(holders.map(({dataset}) => [dataset.id, dataset.version]));
  const answered = carryOut("/decide", () => ({versions: versions(), intent}), finishes, entry);
  sent = sent.then(result => {
    if (["done", "unfinished"].includes(result.state)) {
      for (const {dataset} of holders) dataset.version = result.versions[dataset.id] ?? dataset.version;
    }
    return result;
  });
  const result = await answered;
  if (result.state === "done" && intent.verb === "ask") sessionStorage.removeItem(draftKey(entry.id));
  const options = Object.entries(result.options ?? {}).map(([option, label]) => ({option, label}));
  const finish = async () => {
    const chosen = await pick("Close it with", "", typed => matching(options, typed));
    const open = holders.filter(({dataset}) => result.unfinished.includes(dataset.id));
    if (chosen) decide({...intent, option: chosen.option}, open, entry, finishes);
  };
  explain(result, entry, options.length ? {"Choose…": finish} : {});
}

async function note(path, body, finishes) {
  const entry = selected;
  explain(await carryOut(path, () => body, finishes), entry);
}

async function undo() {
  const result = await post("/undo", last => {
    if (last?.undoable || !last?.isDecision) return {};
    throw new Error("Your last decision changed nothing. Undo again to take back the one before it.");
  });
  if (result.state === "done") tell(result.sentences); else warn(result);
  if (!result.ids?.length) return;
  loaded.clear();
  const isGroup = result.ids.length > 1 || split.dataset.view === "groups";
  const entry = {kind: isGroup ? "group" : "id", id: result.ids[0]};
  if (result.state !== "done") return select(entry);
  if (!rowOf(entry)) return reload(entry, result.sentences);
  setListed(entry, true);
  select(entry);
}

function onGroup(action) {
  const ticked = all(".member:has([type=checkbox]:checked)");
  if (ticked.length) action(ticked); else tell(["Tick a report first."]);
}

const intentOf = ({verb, value, product}) => ({verb, value, product: product || null});
const matching = (choices, typed) => choices.filter(c => c.label.toLowerCase().includes(typed.toLowerCase()));

// A key takes the suggestion that is pointed to, if that is of its kind, and else the first.
// Where the first suggestion is to leave it as it is, a runner-up takes more than one key.
function take(verb) {
  const offer = one(`.offer[aria-current][data-verb=${verb}]`) ?? one(`.offer[data-verb=${verb}]:first-child`);
  return offer ? decide(intentOf(offer.dataset)) : choose(verb);
}

async function choose(verb) {
  const holder = article(), entry = selected;
  const suggested = all(`.offer[data-verb=${verb}]`).map(({dataset}) => ({...dataset, label: dataset.label.trim()}));
  const chosen = await pick(TITLES[verb], HINTS[verb] ?? "Type to narrow", async q => {
    const found = await (await get("/choices", {id: entry.id, verb, q})).json();
    const first = q ? [] : suggested;
    const isNew = c => !first.some(s => s.value === c.value && (s.product || null) === (c.product ?? null));
    return [...first, ...found.filter(isNew)];
  });
  if (chosen) decide(intentOf({...chosen, verb}), [holder], entry);
}

const ON_REPORT = {
  "accept": () => decide({verb: "accept"}),
  "take": source => source.dataset.verb === "ask" ? ON_REPORT.ask() : decide(intentOf(source.dataset)),
  ...Object.fromEntries(Object.keys(TITLES).flatMap(verb => [
    [verb, () => take(verb)], [`pick-${verb}`, () => choose(verb)],
  ])),
  async "ask"() {
    const holder = article(), entry = selected;
    const value = await question(holder.dataset);
    if (value) decide({verb: "ask", value}, [holder], entry);
  },
  "reject"(source = one(".offer[aria-current]")) {
    if (!source) return;
    const {task} = source.closest("[data-task]").dataset;
    note("/reject", {id: selected.id, task, value: source.dataset.predicted}, false);
    point(source.nextElementSibling);
    source.remove();
  },
  "snooze": () => note("/snooze", {id: selected.id, days: 1}, true),
  async "pick-snooze"() {
    const chosen = await pick("Snooze for", "", typed => matching(SNOOZES, typed));
    if (chosen) note("/snooze", {id: selected.id, days: chosen.days}, true);
  },
  "compare": (source = one(".offer[aria-current][data-other]") ?? one(".offer[data-other]")) => compare(source),
};
const ON_GROUP = {
  "duplicate": () => onGroup(ticked => {
    const value = one(".member:has([type=radio]:checked)").dataset.id;
    decide({verb: "duplicate", value}, ticked, selected, false);
  }),
  "reject": () => onGroup(ticked => {
    note("/separate", {ids: ticked.map(member => member.dataset.id)}, false);
  }),
  "compare": (source = document.activeElement.closest(".member") ?? all(".member")[1]) => compare(source),
};
const ON_EITHER = {
  "next-offer": () => pointOn(1),
  "previous-offer": () => pointOn(-1),
  "open": () => one("a.name", panel)?.click(),
  "close": () => compare(null),
};
const ANYWHERE = {
  "next": () => step(1),
  "previous": () => step(-1),
  "undo": undo,
  "help": () => one("#help").showModal(),
  "filter": () => one(".filters input").select(),
  "back": () => split.classList.remove("reading"),
};
const KEYS = {
  "j": "next", "k": "previous", "n": "next-offer", "p": "previous-offer", "y": "accept",
  "d": "duplicate", "s": "severity", "m": "move", "a": "assign", "i": "ask", "z": "snooze",
  "D": "pick-duplicate", "S": "pick-severity", "M": "pick-move", "A": "pick-assign", "Z": "pick-snooze",
  "x": "reject", "c": "compare", "u": "undo", "o": "open", "/": "filter", "?": "help", "Escape": "close",
};

function act(name, source) {
  const shown = article();
  const own = shown && {...ON_EITHER, ...shown.matches(".group") ? ON_GROUP : ON_REPORT};
  (ANYWHERE[name] ?? own?.[name])?.(source);
}

document.addEventListener("click", ({target}) => {
  const button = target.closest("[data-do]");
  if (button) act(button.dataset.do, button.closest(".offer, .member") ?? undefined);
});
document.addEventListener("keydown", event => {
  const typing = event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  if (typing && event.key === "Escape" && !one("dialog[open]")) event.target.blur();
  const name = KEYS[event.key];
  if (!name || typing || one("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
  // A key that is held down walks the list, and decides nothing.
  if ((!keysOn.checked && name !== "help") || (event.repeat && !"jknp".includes(event.key))) return;
  event.preventDefault();
  act(name);
});
