const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
}

/** Switching back to what the system prefers follows the system again. */
export function switchTheme(): void {
  const next = (localStorage.getItem("theme") ?? systemTheme()) === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem("theme");
  else localStorage.setItem("theme", next);
  applyTheme();
}
