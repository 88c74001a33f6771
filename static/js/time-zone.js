// A new account starts in the browser's time zone.
const zoneField = document.querySelector("input[name=timezone]");
if (zoneField) zoneField.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
