"""English stop words and irregular forms, which the Porter stemmer does not know."""

STOP_WORDS = frozenset(
    """
    a about above after again against all also am an and any anything are arent as at be because been before
    being below between both but by can cannot cant could couldnt did didnt do does doesnt doing done dont
    down during each either else ever for from further had hadnt has hasnt have havent having he her here
    hers herself him himself his how i if im in into is isnt it its itself ive just many me might more most
    much must my myself neither no nor not of off on once only or other our ours ourselves out over own
    please same shall she should shouldnt so some something such than that the their theirs them themselves
    then there these they this those through to too under until up upon us very was wasnt we were werent
    weve what whatever when where whether which while who whom whose why will with within wont would wouldnt
    yet you your youre yours yourself
    """.split()  # noqa: SIM905
)

# Forms that are just as often another word (left, saw, bit, rose, lay, ground) are not here.
_IRREGULAR = """
    become:became begin:began,begun bend:bent bite:bitten blow:blew,blown break:broke,broken bring:brought
    build:built burn:burnt buy:bought catch:caught choose:chose,chosen come:came deal:dealt dig:dug
    draw:drew,drawn dream:dreamt drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed
    feel:felt fight:fought find:found fly:flew,flown forbid:forbade,forbidden forget:forgot,forgotten
    forgive:forgave,forgiven freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes
    grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held keep:kept know:knew,known lead:led
    learn:learnt lend:lent lose:lost make:made mean:meant meet:met override:overrode,overridden
    overwrite:overwrote,overwritten pay:paid rebuild:rebuilt rewrite:rewrote,rewritten ride:rode,ridden
    rise:risen run:ran say:said see:seen seek:sought sell:sold send:sent shake:shook,shaken shoot:shot
    show:shown shrink:shrank,shrunk sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent
    stand:stood steal:stole,stolen stick:stuck swim:swam,swum take:took,taken teach:taught tear:tore,torn
    tell:told think:thought throw:threw,thrown understand:understood undo:undid,undone wake:woke,woken
    wear:wore,worn win:won write:wrote,written
    child:children foot:feet index:indices knife:knives man:men mouse:mice person:people tooth:teeth
    wife:wives woman:women
"""
BASE_FORMS = {
    form: base
    for base, _, forms in (entry.partition(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}
