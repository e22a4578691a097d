"""Writes Talend jobs as the Studio saves them, and runs what they import as."""

import shutil
import xml.etree.ElementTree as ET

from harness import rowtree, tree, write

ROOT = {
    "xmlns:talendfile": "platform:/resource/org.talend.model/model/TalendFile.xsd",
    "xmlns": "http://www.talend.org/mapper",
    "defaultContext": "Default",
}


def java(text):
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
    return '"' + "".join(escapes.get(c, c) for c in text) + '"'


def element(tag, *children, **attributes):
    words = {name: str(v).lower() if isinstance(v, bool) else v for name, v in attributes.items()}
    made = ET.Element(tag, words)
    made.extend(children)
    return made


def columns(schema):
    """From "id:int, name, day:Date:dd.MM.yyyy, net:BigDecimal:2". A small letter is never null."""
    for text in schema.split(", "):
        name, kind, more = (*text.split(":", 2), "", "")[:3]
        full = {"int": "Integer", "char": "Character", "": "String"}.get(kind, kind)
        column = {"name": name, "type": f"id_{full[0].upper()}{full[1:]}"}
        column["nullable"] = not kind[:1].islower()
        if more:
            column |= {"pattern": java(more)} if kind == "Date" else {"precision": more}
        yield column


def option(name, value):
    if isinstance(value, list):
        cells = [element("elementValue", elementRef=k, value=r[k]) for r in value for k in r]
        return element("elementParameter", *cells, field="TABLE", name=name)
    field = "CHECK" if isinstance(value, bool) else "PASSWORD" if "PASS" in name else "TEXT"
    return element("elementParameter", field=field, name=name, value=value)


class Item:
    def __init__(self, **context):
        self.root = ET.Element("talendfile:ProcessType", ROOT)
        self.context("Default", **context)
        self.links = 0

    def context(self, label, **values):
        """A value is a string's text, or a pair of type and text."""
        pairs = {name: v if isinstance(v, tuple) else ("String", v) for name, v in values.items()}
        variables = [
            element("contextParameter", name=name, type=f"id_{kind}", value=value)
            for name, (kind, value) in pairs.items()
        ]
        self.root.append(element("context", *variables, name=label))

    def add(self, kind, schema, *sources, data=(), **options):
        """Each source is a component's name, or the arguments of link(). The first is the main one.

        `schema` is one text, or one for each name of an output.
        """
        count = len(self.root.findall(f"node[@componentName='{kind}']"))
        name = f"{kind}_{count + 1}"
        node = element("node", componentName=kind)
        node.extend(option(*pair) for pair in {"UNIQUE_NAME": name, **options}.items())
        for label, text in (schema if isinstance(schema, dict) else {name: schema}).items():
            made = [element("column", **column) for column in columns(text)]
            node.append(element("metadata", *made, connector="FLOW", name=label))
        node.append(element("nodeData", *data))
        self.root.append(node)
        for place, source in enumerate(sources):
            words = source if isinstance(source, tuple) else (source,)
            self.link(name, "8" if place else "0", *words)
        return name

    def link(self, target, style, source, label=None, connector="FLOW"):
        self.links += 1
        names = {"label": label or f"row{self.links}", "metaname": label or source}
        ends = {"source": source, "target": target}
        self.root.append(
            element("connection", connectorName=connector, lineStyle=style, **names, **ends)
        )

    def reads(self, schema, file="in.csv", **options):
        usual = {"FILENAME": java(f"C:/data/{file}"), "FIELDSEPARATOR": '";"', "DIE_ON_ERROR": True}
        return self.add("tFileInputDelimited", schema, **usual | options)

    def writes(self, schema, source, kind="tFileOutputDelimited", **options):
        usual = {"FILENAME": '"/var/out/out.txt"', "FIELDSEPARATOR": '";"', "ROWSEPARATOR": '"\\n"'}
        return self.add(kind, schema, source, **usual | options)

    def defaults(self, **values):
        """Gives the columns of these names their defaults, which are Java."""
        for column in self.root.iter("column"):
            column.set("defaultValue", values.get(column.get("name"), ""))

    def maps(self, source, schema, *expressions, **options):
        """A tMap from row1, and a file of what it makes."""
        tables = [table("inputTables", "row1"), table("outputTables", "out", schema, *expressions)]
        step = self.add("tMap", {"out": schema}, (source, "row1"), data=tables)
        return self.writes(schema, (step, "out"), **options)

    def imported(self, folder, *words):
        write(folder / "job.item", ET.tostring(self.root, "utf-8"))
        done = rowtree("import", "job.item", *words, cwd=folder, text=True)
        write(folder / "job.xml", done.stdout)
        return done

    def run(self, folder, data, *words, target=None, file="in.csv", status=0):
        """Imports, converts, and returns the documents by name."""
        done = self.imported(folder, *(["--target", target] if target else []))
        assert (done.returncode, done.stderr) == (0, "")
        write(folder / file, data)
        shutil.rmtree(folder / "out", ignore_errors=True)
        ran = rowtree("convert", "job.xml", file, "-o", "out", *words, cwd=folder, text=True)
        assert ran.returncode == status, ran.stderr + done.stdout
        return tree(folder / "out")

    def text(self, *arguments, **options):
        (document,) = self.run(*arguments, **options).values()
        return document.decode()


def table(tag, name, schema="", *expressions, **attributes):
    """A table of tMap or tXMLMap. `filter` is its condition."""
    if "filter" in attributes:
        attributes |= {"expressionFilter": attributes.pop("filter")}
        attributes |= {"activateExpressionFilter": True}
    entry = "nodes" if tag.endswith("Trees") else "mapperTableEntries"
    pairs = zip(columns(schema), expressions, strict=False)
    entries = [element(entry, **column, expression=text) for column, text in pairs]
    return element(tag, *entries, name=name, **attributes)
