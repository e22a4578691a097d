"""Small jobs and inputs that the tests of the command share."""

from harness import ROWTREE, rowtree, write


def job(output="", reading=""):
    return f"""<job version="1">
      <input {reading}>
        <column name="K" path="/r/i/@k" key="true"/>
        <column name="V" path="/r/i"/>
      </input>
      <output {output}/>
    </job>"""


def flat_job(output=""):
    return f"""<job version="1">
      <input><column name="K"/><column name="V"/></input>
      <output format="csv" {output}><field name="K"/><field name="V"/></output>
    </job>"""


def rows(*keys):
    return "K,V\n" + "".join(f"{key},v{key}\n" for key in keys)


def document(*keys):
    items = "".join(f'  <i k="{key}">v{key}</i>\n' for key in keys)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<r>\n{items}</r>\n'.encode()


BAD_ROW = "1,2,3\n"
CONVERT = [ROWTREE, "convert", "job.xml"]


def lay_out(folder, job_text, files):
    for name, content in {"job.xml": job_text, **files}.items():
        write(folder / name, content)


def call(folder, *words, **options):
    return rowtree("convert", "job.xml", *words, cwd=folder, **options)


def snapshot(folder):
    """Every name below a folder, hidden ones too, with each file's identity and content."""
    return {
        str(p.relative_to(folder)): p.is_file() and (p.stat().st_ino, p.read_bytes())
        for p in folder.rglob("*")
    }
