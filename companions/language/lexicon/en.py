from companions.language.lexicon.shape import Lexicon

LEXICON = Lexicon(
    stop_words="""
        a about above after again against all also although always am an and another any anyone anything are aren
        around as at be because been before being below between both but by can cannot cant could couldn d did didn
        didnt do does doesn doesnt doing don done dont down during each either else even ever every few for from
        further get gets getting gonna got gotten had hadn has hasn have haven having he hello her here hers herself
        hey hi him himself his how however i if im in into is isn isnt it its itself ive just let ll lol m many me
        might more most much must my myself neither no nor not now of off oh ok okay on once only onto or other others
        our ours ourselves out over own please quite rather re really s same shall she should shouldn since so some
        someone something still such t than thank thanks that thats the their theirs them themselves then there these
        they this those though through to too toward towards uh um under until up upon us ve very was wasn we were
        weren what whatever when where whether which while who whom whose why will with within without would wouldn
        wow yeah yep yes yet you your youre yours yourself yourselves
    """,
    lookalikes="son car pour sin ton hay era pendant comment meme soy tan ella mia ai eu c os con par",
    irregular="""
        go:went,gone,goes buy:bought bring:brought think:thought teach:taught catch:caught fight:fought seek:sought
        make:made take:took,taken give:gave,given come:came become:became begin:began,begun see:saw,seen say:said
        tell:told sell:sold find:found feel:felt keep:kept sleep:slept meet:met lose:lost pay:paid send:sent
        spend:spent build:built lend:lent hear:heard hold:held lead:led feed:fed run:ran swim:swam,swum sing:sang,sung
        drink:drank,drunk eat:ate,eaten write:wrote,written drive:drove,driven ride:rode,ridden speak:spoke,spoken
        break:broke,broken choose:chose,chosen wake:woke,woken steal:stole,stolen freeze:froze,frozen wear:wore,worn
        know:knew,known grow:grew,grown throw:threw,thrown fly:flew,flown draw:drew,drawn fall:fell,fallen
        forget:forgot,forgotten hide:hid,hidden sit:sat stand:stood understand:understood learn:learnt dream:dreamt
        burn:burnt mean:meant shoot:shot hang:hung dig:dug stick:stuck win:won
        child:children man:men woman:women foot:feet tooth:teeth mouse:mice wife:wives knife:knives shelf:shelves
        wolf:wolves half:halves bus:buses
        favorite:favourite,favourites color:colour,colours neighbor:neighbour,neighbours
    """,
    recall_words="""
        talk say tell mention discuss chat conversation remember remind recall happen previous earlier kind type
    """,
    question_words="what when where which who whom whose why how do does did is are was were have has can could",
    first_person="i me my mine myself",
    you_said=r"you (?:\w+ )?(?:said|say|told|tell|gave|give|wrote|write|made|(?:recommend|suggest|mention|explain"
    r"|list|provid|propos|advis|describ|creat|shar)\w*)"
    r"|your (?:advice|answer|suggestion|recommendation|idea)s?|remind me",
    asks_when=r"^\W*when|how long|(?:what|which) (?:day|date|month|year)|how many (?:days|weeks|months|years)",
    whole_words="""
        mother brother corner flower shower number career center counter master matter manner dinner summer butter
        letter banner poster tower power paper sweater drawer printer folder shoulder ladder litter timber tender
        former founder archer banker barber charter cracker customer slipper ticker trailer whisker winter porter
        pasta costa porto marta panda cellar collar pillar dollar calendar guitar avatar portrait stereo tango mango
        bingo cargo piano polar party army sunday parka flora fiesta delta santa
    """,
)
