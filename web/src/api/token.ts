const KEY = "sidereal.token";

/** Kept for this tab only, and sent to the daemon in a header, never in a URL. */
export const token = {
  get: () => sessionStorage.getItem(KEY),
  set: (value: string) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};
