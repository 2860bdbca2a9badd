import { render } from "preact";
import { App } from "./shell/app.js";
import { applyTheme } from "./shell/theme.js";
import "./styles/tokens.css";
import "./styles/shell.css";
import "./styles/controls.css";
import "./styles/surfaces.css";
import "./styles/forms.css";
import "./styles/concerns.css";
import "./styles/charts.css";
import "./styles/feed.css";
import "./styles/workers.css";
import "./styles/letters.css";

applyTheme();
const root = document.getElementById("app");
if (root) render(<App />, root);
