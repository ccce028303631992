// Keeps what was typed and not yet saved, through a reload, another page or signing in again.

const PREFIX = "sakura.draft.";

export function draft(name) {
  return {
    read: () => JSON.parse(sessionStorage.getItem(PREFIX + name)),
    keep: (value) => sessionStorage.setItem(PREFIX + name, JSON.stringify(value)),
    drop: () => sessionStorage.removeItem(PREFIX + name),
  };
}

export const hasDrafts = () => Object.keys(sessionStorage).some((key) => key.startsWith(PREFIX));

const warn = (event) => hasDrafts() && event.preventDefault();
addEventListener("beforeunload", warn); // drafts end with the tab

/** For leaving in a way that comes back to this tab, where the drafts will still be. */
export const leaveQuietly = () => removeEventListener("beforeunload", warn);
