import unicodedata

import numpy as np
import pytest
from msgspec.structs import replace

from tests.models.encoders import STOCK, copy_encoder
from tests.models.trackers import engine_for, report, trained
from triagebot.arrays import Ragged
from triagebot.config.learning import EncoderSettings
from triagebot.errors import UserError
from triagebot.features.precompute import precompute
from triagebot.features.text import corpus_index, encoder, postings, terms
from triagebot.features.text.tokens import gist, tokens


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The windows are crashing", ["window", "crash"]),
        ("readHTMLFile", ["readhtmlfil", "read", "html", "file"]),
        ("保存失败", ["保存", "存失", "失败"]),
        ("打开PDF时", ["打开", "pdf", "时"]),
        ("Ошибка печати", ["ошибка", "печати"]),
        ("फ़ाइल नहीं", ["फ़ाइल", "नहीं"]),
        ("\uff30\uff24\uff26", ["pdf"]),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at Gtk.Widget.showAll (0x7f)\nat Gtk.Widget.hide", "at Gtk Widget show All hide"),
        ("at Foo.bar() in Foo.cs:1\n" * 40, "at Foo bar in cs at"),
        ("双 面 x", "双 面"),
        ("The file, and the FILE_name", "The file and the name"),
        ("保存失败 404。फ़ाइल नहीं", "保存失败 फ़ाइल नहीं"),
    ],
)
def test_the_gist_keeps_each_word_once(text, expected):
    assert gist(text) == unicodedata.normalize("NFKC", expected)


@pytest.mark.parametrize(
    ("older", "new"),
    [
        (
            ["保存文件时程序崩溃", "登录页面加载很慢", "打印预览显示空白"],
            "程序在保存文件的时候崩溃了",
        ),
        (
            ["保存時にクラッシュする", "ログインが遅い", "印刷できない"],
            "保存するとクラッシュします",
        ),
        (["Сбой при сохранении файла", "Вход не работает", "Пустая печать"], "файла: сбой"),
    ],
)
def test_reports_in_other_languages_are_matched(tmp_path, older, new):
    engine = trained(tmp_path, [report(n, summary) for n, summary in enumerate(older)])
    assert engine.suggest(report(9, new)).of("duplicates")[0].value == "0"


def test_a_template_is_dropped_only_once_it_has_become_one(tmp_path):
    reports = [report(n, "fault", description=f"Build number {n} of gizmo") for n in range(40)]
    held = engine_for(tmp_path, reports).features.index
    gizmo = terms.term(terms.Kind.WORD, "gizmo")
    assert [gizmo in terms.ids(held.text(row).term_counts) for row in (0, 29, 30)] == [
        True,
        True,
        False,
    ]


def test_text_is_read_once_and_again_only_when_it_changes(tmp_path, monkeypatch):
    reports = [report(n, f"fault {n}") for n in range(5)]
    engine_for(tmp_path, reports)
    read, seen = corpus_index.encode_text, []
    monkeypatch.setattr(
        corpus_index, "encode_text", lambda r, *rest: seen.append(r.id) or read(r, *rest)
    )
    engine_for(tmp_path, [replace(reports[1], severity="major"), replace(reports[2], summary="x")])
    assert seen == ["2"]


def test_an_older_report_imported_later_is_found_and_a_purged_one_is_not(tmp_path):
    engine = trained(tmp_path, [report(5, "printer jams"), report(6, "login fails")])
    history = engine.features.history
    history.store([report(1, "scanner smokes")])
    history.purge(["5"])
    engine.features.catch_up()
    found = engine.suggest(report(9, "scanner smokes and printer jams")).of("duplicates")
    assert [duplicate.value for duplicate in found] == ["1", "6"]
    assert [d.value for d in engine.suggest(report(3, "login fails")).of("duplicates")] == ["1"]


def test_the_word_index_stays_right_and_is_never_rebuilt_whole(monkeypatch):
    random, documents, texts = np.random.default_rng(0), Ragged.of(np.uint32), {}
    inverted, build, built = postings.Postings(documents, []), postings.Segment.of, []
    monkeypatch.setattr(postings, "_LARGEST_MERGE", 16)
    monkeypatch.setattr(postings.Segment, "of", lambda b, r: built.append(len(r)) or build(b, r))

    def write(row):
        texts[row] = terms.count_terms(
            "", " ".join(f"w{n}" for n in random.integers(40, size=row % 7))
        )
        documents.put(np.array([row]), texts[row], [len(texts[row])])
        inverted.note(np.array([row]))

    for row in range(50):
        write(row)
    for step in range(100):
        write(len(texts) if step % 3 else int(random.integers(len(texts))))
        words, weights = postings.word_weights_of(terms.count_terms("", f"w{step % 40} w7 unknown"))
        query = dict(zip(words, weights, strict=True))
        wanted = [
            sum(query.get(word, 0) * weight for word, weight in zip(*held, strict=True))
            for held in map(postings.word_weights_of, texts.values())
        ]
        np.testing.assert_allclose(inverted.scores(words, weights, len(texts)), wanted, atol=1e-5)
    assert max(built[1:]) <= 2 * 16 < built[0]


def test_a_large_import_is_read_at_once_and_a_small_one_when_it_is_needed(tmp_path):
    features = engine_for(tmp_path, []).features
    history, read = features.history, []
    for numbers in range(100), range(100, 102):
        history.store(report(n, f"fault {n}") for n in numbers)
        precompute(features.config, history)
        read.append(len(history.text_cache))
    features.catch_up()
    assert [*read, len(history.text_cache)] == [100, 100, 102]


def test_an_answer_sees_an_older_report_s_new_text(tmp_path):
    asked = report(9, "scanner smokes")
    engine = trained(tmp_path, [report(5, "printer jams"), report(6, "login fails"), asked])
    assert engine.suggest(asked).of("duplicates")[0].value == "6"
    engine.features.history.store([report(5, "scanner smokes")])
    engine.refresh()
    assert engine.suggest(asked).of("duplicates")[0].value == "5"


def test_an_answer_leaves_edges_only_for_the_stored_text(tmp_path):
    engine = trained(tmp_path, [report(5, "printer jams"), report(6, "login fails")])
    history, asked = engine.features.history, report(9, "scanner smokes")
    history.store([asked])
    engine.refresh()
    engine.suggest(replace(asked, summary="printer jams"))
    source = engine.features.index.source(2)
    assert history.text_cache.edges("9", source) is None
    engine.suggest(asked)
    assert history.text_cache.edges("9", source)[0] == 2


def test_reports_filed_in_one_instant_keep_their_order(tmp_path):
    first = report(1, "printer jams")
    engine = trained(tmp_path, [])
    engine.features.add_unstored([first, second := replace(first, id="2")])
    assert engine.suggest(first).of("duplicates") == ()
    assert [duplicate.value for duplicate in engine.suggest(second).of("duplicates")] == ["1"]


def test_the_encoder_matches_reports_that_share_no_word(tmp_path):
    older = ["program freezes at launch", "wrong colour in toolbar", "invoice total is too high"]
    reports = [report(n, summary) for n, summary in enumerate(older)]
    engine = trained(tmp_path, reports, encoder={"enabled": True})
    assert engine.suggest(report(9, "app hangs during startup")).of("duplicates")[0].value == "0"


def test_the_title_s_vector_stays_closer_to_the_title_than_the_whole_text_s():
    vectors = encoder.open_encoder(EncoderSettings()).vectors
    alone = vectors("printer jams", "")
    title, whole = vectors("printer jams", "the invoice total is too high in the tax report")
    np.testing.assert_array_equal(*alone)
    assert title @ alone[0] > whole @ alone[0] + 0.1


def test_the_encoder_is_read_from_a_folder(tmp_path):
    copy_encoder(tmp_path)
    ours = encoder.Encoder(EncoderSettings(model=str(tmp_path))).vectors("printer jams", "")
    np.testing.assert_array_equal(ours, encoder.open_encoder(STOCK).vectors("printer jams", ""))


def test_a_missing_encoder_is_an_error_with_its_remedy(tmp_path):
    with pytest.raises(UserError, match=r"encoder\.enabled = false"):
        engine_for(tmp_path, [report(1, "fault")], encoder={"model": str(tmp_path)})
