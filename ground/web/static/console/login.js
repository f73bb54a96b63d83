import { el, fill } from "../shared/dom.js";
import { t } from "../shared/words.js";
import { send } from "./api.js";
import { languageMenu } from "./language.js";
import { field, form } from "./parts/forms.js";

const password = el("input", {
  type: "password",
  required: true,
  autocomplete: "current-password",
});
const logIn = async () => {
  await send("POST", "login", { password: password.value });
  location.assign("/");
};
const hint = el("p.muted.small", {}, t("It is in the station's folder, in keys/console.password."));
const heading = el(".row.spread", {}, el("h1", {}, "Plumegrid"), languageMenu());
fill(
  document.body,
  el(
    "main.card.stack.login",
    {},
    heading,
    form(t("Log in"), logIn, field(t("Password"), password), hint),
  ),
);
password.focus();
