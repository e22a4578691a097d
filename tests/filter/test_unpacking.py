"""Inputs in .gz and .zip files."""

import gzip
import random
import stat
import zipfile

import pytest

from harness import need_program, rowtree, run, tree, write
from reading import assert_fails, job, rows
from workbooks import convert_file, read_file, xlsx, zipped

TEXT = b"id,town\n1,Ulm\n2,Gent\n"
READ = [["1", "Ulm"], ["2", "Gent"]]
MANY = b"id,town\n" + b"".join(b"%d,Town %d\n" % (n, n * n % 977) for n in range(100000))
PACKERS = {"in.csv.gz": gzip.compress, "in.zip": lambda text: zipped({"a/rows.csv": text})}
EACH = pytest.mark.parametrize(("name", "pack"), PACKERS.items())


@EACH
def test_a_packed_file_reads_as_its_content(tmp_path, name, pack):
    # Sizes at and around the blocks in which it is unpacked.
    for size in len(MANY), 1 << 17, (1 << 17) + 1, 1 << 20:
        text = MANY[: MANY.rindex(b"\n", 0, size - 5) + 1] + b"0,"
        text = text.ljust(size - 1, b"x") + b"\n"
        assert read_file(tmp_path, name, pack(text)).documents == {"in.csv": text}
    done = read_file(tmp_path, name, pack(TEXT + b"3\n"))
    assert_fails(done, f"{name}:4: the row has 1 cell")


@EACH
def test_any_format_but_whole_is_unpacked(tmp_path, name, pack):
    fixed = 'format="fixed" encoding="UTF-16" match="*"', '<column name="a" size="2"/>'
    assert rows(read_file(tmp_path, name, pack("äb\n".encode("utf-16")), *fixed)) == [["äb"]]
    xml = 'format="xml" match="*"', '<column name="b" path="/a/b"/>'
    assert rows(read_file(tmp_path, name, pack(b"<a><b>1</b></a>"), *xml)) == [["1"]]
    whole = 'format="whole" encoding="ISO-8859-1"'
    done = read_file(tmp_path, name, pack(TEXT), whole)
    assert list(done.documents) == [name.rpartition(".")[0] + ".csv"]
    assert pack(TEXT)[:2].decode("latin-1") in done.text


def test_a_packed_workbook_is_read_and_a_packed_archive_is_not(tmp_path):
    book = xlsx([["id", "town"], [1, "Ulm"]])
    assert rows(read_file(tmp_path, "in.xlsx.gz", gzip.compress(book))) == READ[:1]
    assert rows(read_file(tmp_path, "in.zip", zipped({"a.xlsx": book}), 'match="*"')) == READ[:1]
    twice = gzip.compress(gzip.compress(TEXT))
    assert_fails(read_file(tmp_path, "in.csv.gz.gz", twice), "packed twice")


def test_the_name_and_the_first_bytes_must_agree(tmp_path):
    for name in "in.gz", "in.ZIP":
        assert rows(read_file(tmp_path, name, TEXT)) == READ
        assert rows(read_file(tmp_path, name, "a\n1")) == [["1"]]
    assert read_file(tmp_path, "in.csv", gzip.compress(TEXT)).status == 1


def test_joined_and_padded_gzip_files(tmp_path):
    joined = gzip.compress(TEXT[:11]) + gzip.compress(b"") + gzip.compress(TEXT[11:])
    assert rows(read_file(tmp_path, "in.gz", joined + bytes(500))) == READ
    assert_fails(read_file(tmp_path, "in.gz", joined + b"3,Graz\n"), "other bytes follow")


def test_one_file_of_a_zip_must_fit_match(tmp_path):
    def read(names, match=None):
        attribute = f'match="{match}"' if match else ""
        return read_file(tmp_path, "in.zip", zipped(dict.fromkeys(names, TEXT)), attribute)

    assert rows(read(["d/", "d/Zürich.CSV", "__MACOSX/d/._a.csv", "~$a.csv", "a.pdf"])) == READ
    assert rows(read(["ä.csv", "b.csv"], "*.zip Ä*")) == READ
    assert rows(read(["export"], "*.zip")) == READ
    assert_fails(read(["a.csv", "b/b.txt"]), 'holds both "a.csv" and "b/b.txt"')
    assert_fails(read(["a.pdf"], "*.zip *.csv"), "no file in the archive fits", '"a.pdf"')
    assert_fails(read([]), "holds no file")
    with pytest.warns(UserWarning, match="Duplicate name"):
        twice = zipped([("a.csv", TEXT), ("a.csv", TEXT)])
    assert_fails(read_file(tmp_path, "in.zip", twice), 'two entries named "a.csv"')


def test_an_entrys_name_is_no_path_and_a_link_is_no_file(tmp_path):
    folder = tmp_path / "inner"
    done = read_file(folder, "in.zip", zipped({"../escaped.csv": TEXT}))
    assert done.documents == {"in.csv": TEXT}
    assert not list(tmp_path.rglob("escaped*"))
    link = zipfile.ZipInfo("link.csv")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    archive = zipped([(link, str(write(tmp_path / "outside.csv", TEXT)))])
    assert_fails(read_file(folder, "in.zip", archive), "holds no file")


@EACH
def test_a_cut_or_changed_file_names_its_cause_and_publishes_nothing(tmp_path, name, pack):
    chance, text = random.Random(3), MANY[: MANY.index(b"\n30000,") + 1]
    packed = pack(text)
    for size in 9, len(packed) - 1, *chance.sample(range(10, len(packed)), 5):
        assert_fails(read_file(tmp_path, name, packed[:size]), f"{name}: the file is cut short")
    for place in chance.sample(range(100, len(packed) - 200), 15):
        changed = bytearray(packed)
        changed[place] ^= 1 << chance.randrange(8)
        done = read_file(tmp_path, name, changed, 'on-error="reject"')
        assert_fails(done, f"{name}: the file is damaged")


def test_an_encrypted_or_strangely_packed_zip_is_refused(tmp_path):
    write(tmp_path / "a.csv", TEXT)
    run(need_program("zip"), "-P", "secret", "locked.zip", "a.csv", cwd=tmp_path, check=True)
    done = read_file(tmp_path, "in.zip", (tmp_path / "locked.zip").read_bytes())
    assert_fails(done, "in.zip: the file is encrypted")
    done = read_file(tmp_path, "in.zip", zipped({"a.csv": TEXT}, zipfile.ZIP_LZMA))
    assert_fails(done, "lzma", "pack it with deflate")


@EACH
def test_max_unpacked(tmp_path, name, pack):
    assert rows(read_file(tmp_path, name, pack(TEXT), f'max-unpacked="{len(TEXT)}"')) == READ
    done = read_file(tmp_path, name, pack(TEXT), f'max-unpacked="{len(TEXT) - 1}"')
    assert_fails(done, "unpacks to more than max-unpacked")
    assert_fails(read_file(tmp_path, name, pack(MANY), 'max-unpacked="200K"'), "max-unpacked")


@EACH
def test_a_look_up_table_may_be_packed(tmp_path, name, pack):
    write(tmp_path / name, pack(TEXT))
    joined = f"""<job version="1"><input name="rows"/>
      <input name="towns" file="{name}" parent="rows" on="id"><column name="town"/></input>
      <output format="csv"><field name="towns.town"/></output></job>"""
    assert convert_file(tmp_path, joined, "rows.csv", "id\n2\n").text == "towns.town\nGent\n"


def test_a_folder_gives_only_what_match_names(tmp_path):
    files = {"a.csv": TEXT, "b.csv.gz": gzip.compress(TEXT), "c.xlsx": xlsx([["id"], [1]])}
    for name, content in (files | {"~$c.xlsx": "lock"}).items():
        write(tmp_path / "in" / name, content)
    for attribute, names in ("", "a"), ('match="*.csv *.csv.gz *.xlsx"', "abc"):
        out = tmp_path / names
        write(tmp_path / "job.xml", job(attribute, ""))
        done = rowtree("convert", "job.xml", "--from-folder", "in", "-o", out, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert sorted(tree(out)) == [f"{name}.csv" for name in names]
