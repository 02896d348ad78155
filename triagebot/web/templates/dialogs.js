// The picker and the question. Each gives what the person chose, or null.

const closed = dialog => new Promise(done => dialog.addEventListener("close", done, {once: true}));

// `find` is given what was typed, and returns choices that each have a label.
async function pick(title, hint, find) {
  const dialog = one("#picker"), input = one("input", dialog), list = one("#choices");
  let choices = [], at = 0, chosen = null, latest, timer;

  function mark(place) {
    at = (place + choices.length) % choices.length || 0;
    [...list.children].forEach((item, n) => item.ariaSelected = n === at);
    input.setAttribute("aria-activedescendant", `choice-${at}`);
    list.children[at]?.scrollIntoView({block: "nearest"});
  }

  function take(choice) {
    if (!choice) return;
    chosen = choice;
    dialog.close();
  }

  async function search() {
    timer = null;
    const typed = input.value;
    const found = await Promise.resolve(find(typed)).catch(error => error);
    if (typed !== input.value || !dialog.open) return;
    choices = found instanceof Error ? [] : found;
    const none = found.message ?? (typed ? "Nothing matches." : "");
    one("#picker-hint").textContent = choices.length ? "" : none;
    list.replaceChildren(...choices.map((choice, n) => Object.assign(element("li", choice.label), {
      id: `choice-${n}`, role: "option", onclick: () => take(choice),
    })));
    mark(0);
  }

  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => latest = search(), 120);
  };
  input.onkeydown = async event => {
    const by = {ArrowDown: 1, ArrowUp: -1}[event.key];
    if (by || event.key === "Enter") event.preventDefault();
    if (by) mark(at + by);
    if (event.key !== "Enter") return;
    // A quick typist's Enter must take what matches all that they typed.
    clearTimeout(timer);
    await (timer ? search() : latest);
    take(choices[at]);
  };
  one("#picker-title").textContent = title;
  Object.assign(input, {value: "", placeholder: hint});
  list.replaceChildren();
  dialog.showModal();
  latest = search();
  await closed(dialog);
  return chosen;
}

// What was typed is kept until it has been posted, also across a new sign-in.
const draftKey = id => `question ${id}`;

async function question({id, draft}) {
  const dialog = one("#question"), text = one("textarea", dialog);
  text.value = sessionStorage.getItem(draftKey(id)) ?? draft;
  text.oninput = () => sessionStorage.setItem(draftKey(id), text.value);
  text.onkeydown = event => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) one("[value=send]").click();
  };
  dialog.returnValue = "";
  dialog.showModal();
  await closed(dialog);
  return dialog.returnValue === "send" ? text.value : null;
}

const keysOn = one("#keys-on");
keysOn.checked = localStorage.getItem("keys") !== "off";
keysOn.onchange = () => localStorage.setItem("keys", keysOn.checked ? "on" : "off");
