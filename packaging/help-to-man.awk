# Turns the output of `moonrank help` into a man page. Needs name, summary, see_also and version.

function escape(text,    result, i, c) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        result = result (c in glyphs ? glyphs[c] : c)
    }
    return "\\&" result
}

function begin(title) {
    if (section == "EXAMPLES")
        print ".fi"
    print ".SH " (section = title)
    if (section == "EXAMPLES")
        print ".nf"
}

function item(term, text) {
    sub(/ +$/, "", term)
    sub(/^ +/, "", text)
    print ".TP\n\\fB" escape(term) "\\fR\n" escape(text)
}

BEGIN {
    glyphs["\\"] = "\\e"; glyphs["-"] = "\\-"; glyphs["'"] = "\\(aq"; glyphs["`"] = "\\(ga"
    printf ".TH %s 1 \"\" \"%s\" \"moonrank manual\"\n.ad l\n.nh\n", toupper(name), version
    begin("NAME")
    print name " \\- " substr(escape(summary), 3)
}

sub(/^Usage: /, "")              { begin("SYNOPSIS") }
section == "NAME"                { next }
/^(Commands|Options|Examples):$/ { begin(toupper(substr($0, 1, length($0) - 1))); next }
sub(/^Exit status: /, "")        { begin("EXIT STATUS") }
!NF                              { after_blank = 1; next }

after_blank && section == "SYNOPSIS" && seen_synopsis { begin("DESCRIPTION") }
after_blank && section == "DESCRIPTION" && paragraphs++ { print ".PP" }
{ after_blank = 0; seen_synopsis = 1 }

# A command's name may have two words, and fills 14 columns.
section == "COMMANDS" { item(substr($0, 3, 14), substr($0, 17)); next }
section == "OPTIONS" && match($0, /^  (-., )?--[a-z-]+( [A-Z][A-Za-z.]*)?/) {
    item(substr($0, 3, RLENGTH - 2), substr($0, RLENGTH + 1))
    next
}
section == "EXAMPLES" && /^  #/ && examples++ { print "" }
section != "DESCRIPTION" { sub(/^ +/, "") }
{ print (/^ / ? ".br\n" escape($0) "\n.br" : escape($0)) }

END {
    begin("SEE ALSO")
    count = split(see_also, pages, " ")
    for (i = 1; i <= count; i++)
        print ".BR " escape(pages[i]) " (1)" (i < count ? "," : "")
    print ".PP\nThe manual is in share/doc/moonrank, under the prefix of the installation."
}
