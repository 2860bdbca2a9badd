import { useEffect, useState } from "preact/hooks";
import { Icon } from "../ui/icon.js";

const KEY = "sidereal.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

function isDark(): boolean {
  return (localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light")) === "dark";
}

export function applyTheme(): void {
  document.documentElement.dataset.theme = localStorage.getItem(KEY) ?? "system";
}

/** Switching back to the system's theme follows the system again. */
export function ThemeSwitch() {
  const [dark, setDark] = useState(isDark);
  useEffect(() => {
    const update = () => setDark(isDark());
    system.addEventListener("change", update);
    return () => system.removeEventListener("change", update);
  }, []);
  function flip() {
    if (isDark() === system.matches) localStorage.setItem(KEY, system.matches ? "light" : "dark");
    else localStorage.removeItem(KEY);
    applyTheme();
    setDark(isDark());
  }
  return (
    <button type="button" class="rail-button" onClick={flip}>
      <Icon name={dark ? "sun" : "moon"} />
      <span>{dark ? "Light theme" : "Dark theme"}</span>
    </button>
  );
}
