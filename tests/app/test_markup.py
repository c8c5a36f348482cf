from choicescope_app import markup

NAME = '<img src=x onerror="1">{0}'
ESCAPED = "&lt;img src=x onerror=&#34;1&#34;&gt;{0}"


def test_words_are_escaped_once_and_symbols_get_subscripts():
    inner = markup.html("<b>{}</b>", NAME)
    assert markup.html("{} {}", inner, "σ_stm of s_1") == f"<b>{ESCAPED}</b> σ<sub>stm</sub> of s_1"


def test_a_table_escapes_its_headers_and_cells():
    assert markup.table([NAME], [[NAME]]).count(ESCAPED) == 2


def test_a_help_tip_escapes_its_sentence_for_the_eye_and_for_a_screen_reader():
    tip = markup.html("{}", markup.help_tip(NAME))
    assert f'aria-label="{ESCAPED}"' in tip
    assert f"<span>{ESCAPED}</span>" in tip
    assert 'aria-label="σ stm"' in markup.html("{}", markup.help_tip("σ_stm"))
