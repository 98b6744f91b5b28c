import { locale } from "./i18n/index.js";

document.documentElement.lang = locale;
