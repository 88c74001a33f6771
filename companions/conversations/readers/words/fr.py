"""French, without accents."""

COLUMNS = {
    "text": "texte contenu",
    "speaker": "locuteur expediteur auteur nom",
    "at": "horodatage date_et_heure",
    "time": "heure",
    "title": "titre",
}
ROLES = {"user": "utilisateur utilisatrice moi", "companion": "assistante compagnon compagne", "machine": "systeme"}
MONTHS = (
    "janvier janv",
    "fevrier fevr",
    "mars",
    "avril avr",
    "mai",
    "juin",
    "juillet juil",
    "aout",
    "septembre",
    "octobre",
    "novembre",
    "decembre",
)
DATE_FILLERS = "le er a lundi mardi mercredi jeudi vendredi samedi dimanche mer jeu ven sam dim"
