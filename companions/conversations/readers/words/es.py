"""Spanish, without accents."""

COLUMNS = {
    "text": "texto mensaje contenido",
    "role": "rol",
    "speaker": "hablante remitente autor nombre",
    "at": "fecha_y_hora fecha_hora",
    "date": "fecha",
    "time": "hora",
    "conversation": "conversacion",
    "title": "titulo",
}
ROLES = {"user": "usuario usuaria yo", "companion": "asistente companero companera ia", "machine": "sistema"}
MONTHS = (
    "enero ene",
    "febrero",
    "marzo",
    "abril abr",
    "mayo",
    "junio",
    "julio",
    "agosto ago",
    "septiembre setiembre",
    "octubre",
    "noviembre",
    "diciembre dic",
)
DATE_FILLERS = "de del a la las lunes martes miercoles jueves viernes sabado domingo lun mie jue vie sab dom"
