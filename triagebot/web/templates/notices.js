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
