from companions.language.lexicon.shape import Lexicon

LEXICON = Lexicon(
    stop_words="""
        a ai aie ainsi alors apres as assez au aucun aucune aura aurais aurait aussi autre autres aux avaient avais
        avait avant avec avez avions avoir avons beaucoup bonjour c ca car ce ceci cela celle celles celui ces cet
        cette ceux chaque chez combien comme comment d dans de deja depuis des donc dont du elle elles en encore entre
        es est et etaient etais etait etes etions etre eu eux ici il ils j jamais je jusqu l la laquelle le lequel les
        leur leurs lorsque lui m ma mais me meme merci mes moi mon n ne ni non nos notre nous on ont ou ouais oui par
        parce pas pendant peu plus pour pourquoi puis qu quand que quel quelle quelles quelque quelques quels qui quoi
        rien s sa salut sans se sera serai serait ses si soit sommes son sont sous suis sur t ta te tes toi ton
        toujours tous tout toute toutes tres trop tu un une vers voici voila vos votre vous y
    """,
    lookalikes="thé or but ours os maïs",
    irregular="""
        aller:vais,vont,irai faire:fais,fait,faites,font,faisais,faisait,ferai prendre:prends,prend,pris,prennent,prenez
        apprendre:apprends,apprend,appris boire:boit,buvais,buvez,boivent vivre:vis,vit,vecu,vivons,vivez
        ecrire:ecris,ecrit,ecrivais dormir:dors,dort partir:pars vouloir:veux,veut,voulu,veulent
        pouvoir:peux,peut,peuvent savoir:sais,sait perdre:perds,perd,perdu vendre:vends,vendu courir:couru
        appeler:appelle,appelles,appellent payer:paie,paies oeil:yeux travail:travaux cheval:chevaux animal:animaux
        journal:journaux hopital:hopitaux jeu:jeux cheveu:cheveux neveu:neveux lieu:lieux genou:genoux bijou:bijoux
        chien:chienne,chiennes chat:chatte
    """,
    recall_words="parler dit dire discuter mentionner raconter conversation souviens rappelle passe faire genre",
    question_words="qu quoi quand ou quel quelle quels quelles qui pourquoi comment combien est",
    first_person="je j me moi mon ma mes",
    you_said=r"(?:tu (?:m.)?(?:as|avais)|vous (?:m.)?(?:avez|aviez)|m.as.tu|m.avez.vous) \w+"
    r"|(?:ton|ta|tes) (?:conseil|reponse|suggestion|recommandation|idee)s?|rappelle.moi",
    asks_when=r"^\W*quand|combien de (?:temps|jours|semaines|mois)|quel(?:le)? (?:jour|date|mois|annee)",
    endings="er ier ir ez ai ait aient eon eai eait erai erait eron eront issent issai issait isson issez",
    short_roots="aim jou lou pay nag fum",
    letters="çœàèùâêîôûëï",
)
