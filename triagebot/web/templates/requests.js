// Requests to the server. The scripts in this folder are served together, as one module.

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const split = one(".split");
const headers = {"X-CSRF-Token": split.dataset.csrf};

function element(tag, text = "", ...children) {
  const made = document.createElement(tag);
  made.append(text, ...children);
  return made;
}

async function request(address, options) {
  const response = await fetch(address, {headers, ...options}).catch(() => {
    throw new Error("The page's server does not answer.");
  });
  if (response.ok) return response;
  const {sentences} = await response.json().catch(() => ({sentences: [response.statusText]}));
  throw Object.assign(new Error(sentences.join(" ")), {status: response.status});
}

const get = (path, query) => request(`${path}?${new URLSearchParams(query)}`);
const html = async (path, query) => (await get(path, query)).text();

// Decisions go out one after another, so that an undo takes back the one that came last.
let sent = Promise.resolve();
let unsent = 0;

// `body` is called as the request leaves, with the result of the one before.
function post(path, body) {
  unsent += 1;
  return sent = sent
    .then(last => request(path, {method: "POST", body: JSON.stringify(body(last))}))
    .then(response => response.json())
    .catch(error => ({state: "failed", sentences: [error.message], status: error.status}))
    .finally(() => unsent -= 1);
}

addEventListener("beforeunload", event => unsent && event.preventDefault());
