// What came of a decision. A failure stays until it is dismissed, and never takes the focus.

let fading;

function notice(sentences, buttons) {
  const made = element("div", element("div", "", ...sentences.map(text => element("p", text))));
  made.className = "notice";
  for (const [label, action] of Object.entries(buttons)) {
    made.appendChild(element("button", label)).onclick = () => {
      made.remove();
      action();
    };
  }
  return made;
}

function tell(sentences, buttons = {}) {
  one("#status").replaceChildren(notice(sentences, buttons));
  clearTimeout(fading);
  fading = setTimeout(() => one("#status").replaceChildren(), 4000 + 40 * sentences.join().length);
}

function warn({sentences, status}, buttons = {}) {
  if (status === 401) buttons = {"Sign in": () => location.reload()};
  one("#status").replaceChildren();
  one("#alerts").append(notice(sentences, {...buttons, Dismiss() {}}));
}

// Loads the list anew, and keeps what the person has not read yet.
async function reload(entry, sentences) {
  while (unsent) await sent;
  const alerts = all("#alerts .notice").map(shown => all("p", shown).map(p => p.textContent));
  sessionStorage.setItem("notices", JSON.stringify({sentences, alerts}));
  keepInAddress(entry);
  location.reload();
}

const unread = JSON.parse(sessionStorage.getItem("notices"));
sessionStorage.removeItem("notices");
for (const sentences of unread?.alerts ?? []) warn({sentences});
if (unread?.sentences) tell(unread.sentences);
