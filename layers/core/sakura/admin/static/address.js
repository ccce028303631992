// Where things are. Everything that a page shows follows from its address, so any view can be linked to.

const root = new URL(document.body.dataset.adminUrl).pathname;

export function address(page, parameters = {}) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)));
  return root + (page && `/${page}`) + (query && `?${query}`);
}

export function here() {
  const page = location.pathname.slice(root.length).replaceAll("/", "");
  return { page, parameters: Object.fromEntries(new URLSearchParams(location.search)) };
}

/** Notes a change of the view in the address, without drawing the page again or adding to the history. */
export function amend(changes) {
  const { page, parameters } = here();
  history.replaceState(history.state, "", address(page, { ...parameters, ...changes }));
}

const LISTS = "sakura.list.";

/** The address of a list as it was last left, with its filters and its pages. */
export const lastList = (page) => sessionStorage.getItem(LISTS + page) ?? address(page);

/** Makes `list` the one that `lastList` leads back to, once a link in it is followed. */
export function remembered(page, list) {
  list.addEventListener("click", () => sessionStorage.setItem(LISTS + page, location.pathname + location.search));
  return list;
}

export function go(to) {
  if (to !== location.pathname + location.search) history.pushState(null, "", to);
  dispatchEvent(new Event("popstate"));
}
