"""Codebooks and projects for NVivo, MAXQDA and ATLAS.ti."""

import zipfile

import pytest
from lxml import etree

from coding import Project, SurveyCoderError
from tests.surveys import command
from tests.tables.studies import HOSTILE, import_rows

ANSWER = "😀 Too\r\ndear 👩‍👩‍👧, the rent is, mail kim@example.org, and the bus"
FOREIGN_CODEBOOK = """<?xml version="1.0" encoding="utf-8"?>
<CodeBook xmlns="urn:QDA-XML:codebook:0:4"><Codes>
  <Code guid="{11111111-1111-1111-1111-111111111111}" name="Cost" isCodable="false">
    <Code guid="{21111111-1111-1111-1111-111111111111}" name="Other" isCodable="true">
      <Description>Else</Description>
    </Code>
  </Code>
  <Code guid="{31111111-1111-1111-1111-111111111111}" name="Service" isCodable="true">
    <Code guid="{41111111-1111-1111-1111-111111111111}" name="Other" isCodable="true"/>
  </Code>
</Codes></CodeBook>"""


@pytest.fixture
def study(empty):
    rows = [["1", ANSWER, "cost->rent;bus", "North", 34], ["2", f"{HOSTILE[1]} \x01", HOSTILE[1], HOSTILE[0], ""]]
    import_rows(empty, [["id", "text", "codes", "region", "age"], *rows])
    empty.codebook.edit("cost->rent", definition="Rent & <mortgage>")
    empty.quotations.add(1, "cost->rent", "the rent", coder="ann")
    empty.quotations.add(1, "bus", "the bus")
    empty.memos.add("Angry <b>", key=1)
    empty.memos.add("Not trams", code="bus")
    return empty


def validated(content, schema, shared):
    tree = etree.fromstring(content)
    etree.XMLSchema(etree.parse(shared / "refi_qda" / schema)).assertValid(tree)
    return tree


def text_of(archive, element):
    return archive.read(element.get("plainTextPath").replace("internal://", "sources/")).decode()


@pytest.mark.parametrize("mask", [False, True])
def test_a_project_validates_and_its_passages_are_right_after_an_emoji_and_a_line_break(study, shared, tmp_path, mask):
    study.export(tmp_path / "study.qdpx", mask=mask)
    archive = zipfile.ZipFile(tmp_path / "study.qdpx")
    tree = validated(archive.read("project.qde"), "Project.xsd", shared)
    names = {code.get("guid"): code.get("name") for code in tree.iterfind(".//{*}Code")}
    first, second = tree.iterfind(".//{*}TextSource")
    text = text_of(archive, first)
    assert ("kim@example.org" in text) is not mask
    passages = [
        (text[int(each.get("startPosition")) : int(each.get("endPosition"))], names[reference.get("targetGUID")])
        for each in first.iterfind("{*}PlainTextSelection")
        for reference in each.iterfind(".//{*}CodeRef")
    ]
    assert passages == [(text, "rent"), (text, "bus"), ("the rent", "rent"), ("the bus", "bus")]
    assert text_of(archive, second).startswith(HOSTILE[1])
    assert HOSTILE[1] in names.values()
    assert [case.get("name") for case in tree.iterfind(".//{*}Case")] == ["1", "2"]
    assert [value.text for value in tree.iterfind(".//{*}TextValue")] == ["North", HOSTILE[0]]
    assert [text_of(archive, note) for note in tree.iterfind(".//{*}Note")] == ["Angry <b>", "Not trams"]
    guids = tree.xpath("//@guid")
    assert len(guids) == len(set(guids))
    assert set(tree.xpath("//@targetGUID | //@creatingUser")) <= set(guids)


def test_a_project_without_codes_or_variables_has_no_empty_containers(empty, shared, tmp_path):
    import_rows(empty, [["text"], ["hello"]])
    command("export", empty.folder, tmp_path / "bare.qdpx")
    tree = validated(zipfile.ZipFile(tmp_path / "bare.qdpx").read("project.qde"), "Project.xsd", shared)
    assert len(tree.findall(".//{*}TextSource")) == 1


def test_a_codebook_validates_and_comes_back_with_its_tree(study, shared, tmp_path):
    study.codebook.export(tmp_path / "codes.qdc")
    validated((tmp_path / "codes.qdc").read_bytes(), "Codebook.xsd", shared)
    before = study.group().codebook.names
    study.codebook.import_file(tmp_path / "codes.qdc")
    assert study.group().codebook.names == before
    other = Project(tmp_path / "other", create=True)
    import_rows(other, [["text"], ["hello"]])
    other.codebook.import_file(tmp_path / "codes.qdc")
    rent = other.group().code("rent")
    assert (rent.parent, rent.definition) == ("cost", "Rent & <mortgage>")


def test_another_tools_codebook_is_read_and_a_broken_one_gets_a_message(toy, tmp_path):
    file = tmp_path / "theirs.qdc"
    file.write_text(FOREIGN_CODEBOOK, encoding="utf-8")
    toy.codebook.import_file(file)
    assert [(code.name, code.parent, code.definition) for code in toy.group().codebook][3:] == [
        ("Cost->Other", "Cost", "Else"),
        ("Service", "", ""),
        ("Service->Other", "Service", ""),
    ]
    file.write_text(FOREIGN_CODEBOOK[:-20], encoding="utf-8")
    with pytest.raises(SurveyCoderError, match=r"theirs\.qdc"):
        toy.codebook.import_file(file)
