from companions.language.lexicon.shape import Lexicon

LEXICON = Lexicon(
    stop_words="""
        a aca ademas ahi ahora al algo alguien algun alguna algunas alguno algunos alli ante antes aquel aquella aqui
        asi aun aunque cada casi como con conmigo contigo cual cuales cuando cuanta cuantas cuanto cuantos de del desde
        despues donde durante e el ella ellas ello ellos en entonces entre era eramos eran eres es esa esas ese eso
        esos esta estaba estaban estamos estan estar estas este esto estos estoy estuve estuvo fue fueron fui gracias
        ha haber habia habian han has hasta hacia hay he hemos hola jaja jajaja la las le les lo los mas me mi mia mias
        mientras mio mios mis misma mismo mucha muchas mucho muchos muy nada nadie ni no nos nosotras nosotros nuestra
        nuestras nuestro nuestros o os otra otras otro otros para pero poco por porque pues que quien quienes se sera
        seria ser si sido siempre sin sino sobre sois somos son soy su sus suya suyo tambien tampoco tan tanto te
        tenemos tener tengo tenia ti tiene tienen tienes toda todas todavia todo todos tras tu tus tuya tuyo u un una
        unas uno unos usted ustedes vale vosotros vuestra vuestro y ya yo
    """,
    lookalikes="té once mes sur tres",
    irregular="""
        jugar:juego,juegas,juega,juegan,jugue dormir:duermo,duermes,duerme,duermen,durmio,durmiendo
        querer:quiero,quieres,quiere,quieren,quise,quiso poder:puedo,puedes,puede,pueden,pude,pudo
        pensar:pienso,piensas,piensa,piensan preferir:prefiero,prefieres,prefiere,prefieren
        empezar:empiezo,empieza,empiezan,empece volver:vuelvo,vuelves,vuelve,vuelven pagar:pague
        hacer:hago,hice,hizo,hiciste,hicimos,hicieron decir:digo,dices,dije,dijo,dijiste,dijimos,dijeron,dicho
        conocer:conozco recordar:recuerdo,recuerdas,recuerda perder:pierdo,pierde pedir:pido,pide,pidio
        morir:muere,murio,muerto leer:leyendo,leyo,leido,lei buscar:busque tocar:toque llegar:llegue
        luz:luces pez:peces vez:veces nuez:nueces voz:voces lapiz:lapices pais:paises
    """,
    recall_words="hablar decir mencionar charlar conversacion recordar acuerdas paso ocurrio hacer tipo",
    question_words="que cuando donde cual cuales quien quienes como cuanto cuanta cuantos cuantas",
    first_person="yo me mi mis conmigo",
    you_said=r"(?:dij|d|recomend|sugir|suger|explic|cont|mencion|propus|escrib|aconsej)[ai]ste|me has \w+"
    r"|tus? (?:consejo|respuesta|sugerencia|recomendacion|idea)(?:e?s)?|recuerdame",
    asks_when=r"^\W*cuando|cuanto tiempo|que (?:dia|fecha|mes|ano)|cuant[oa]s (?:dias|semanas|meses|anos)",
    endings="""
        o a ar er ir ado ada ido ida ando iendo amo emo imo an en ast ist aron ieron aba aban abamo ia ian iamo io i
        iar iado iando iaron iaba ara aran aremo aria ars ers irs arm erm irm arlo arla erlo erla irlo irla
    """,
    short_roots="viv beb pag jug cen odi nad toc abr nac deb",
    letters="ñ¿¡áíóú",
)
