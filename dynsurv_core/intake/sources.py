"""Paths, uploads and data frames to tables. Nothing is written to disk."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple, TypeAlias

import pandas as pd

from dynsurv_core.errors import InputError
from dynsurv_core.intake import workbooks
from dynsurv_core.intake.delimited import read_delimited
from dynsurv_core.intake.job import ROWS_A_TABLE, Job
from dynsurv_core.intake.limits import Allowance
from dynsurv_core.intake.numbers import decimal_mark

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", *workbooks.STATISTICAL, ".zip", ".gz")
FRAME_NAME = "Cohort"


class Upload(NamedTuple):
    name: str
    content: bytes


Source: TypeAlias = str | Path | Upload | pd.DataFrame


def source_name(source: Source) -> str:
    if isinstance(source, pd.DataFrame):
        return FRAME_NAME
    return source[0] if isinstance(source, tuple) else Path(source).name


def read_tables(sources: Sequence[Source], job: Job) -> list[pd.DataFrame]:
    """Tables of text and floats, none empty. Their names go to `job.tables`."""
    if not sources:
        raise InputError("No file was given. Name at least one.")
    allowance, tables = Allowance(), []
    for source in sources:
        found = [(name, table) for name, table in _tables(source, job, allowance) if len(table)]
        if not found:
            raise InputError(f"{source_name(source)} is empty: it has no rows of patients. Export it again.")
        for name, table in found:
            tables.append(table.set_axis(table.index + len(job.tables) * ROWS_A_TABLE))
            job.tables.append(name)
            job.decimals.append(decimal_mark(table))
    return tables


def table_name(table: pd.DataFrame, job: Job) -> str:
    return job.tables[table.index[0] // ROWS_A_TABLE]


def _tables(source: Source, job: Job, allowance: Allowance) -> Iterator[tuple[str, pd.DataFrame]]:
    name = source_name(source)
    if isinstance(source, pd.DataFrame):
        allowance.spend_cells("The table", *source.shape)
        yield "the table", workbooks.read_frame("The table", source, job)
        return
    if isinstance(source, tuple):
        content = source[1]
        allowance.spend_bytes(name, len(content))
    else:
        content = _load(Path(source), allowance)
    try:
        for member, unpacked in _unpacked(name, content, allowance):
            yield from _parsed(member, unpacked, job, allowance)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise workbooks.damaged(name) from error


def _load(path: Path, allowance: Allowance) -> bytes:
    try:
        if path.is_file():
            allowance.spend_bytes(path.name, path.stat().st_size)
            return path.read_bytes()
        with path.open("rb") as stream:
            return _drain(path.name, stream, allowance)
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}. Check the name.") from error


def _drain(name: str, stream: io.BufferedIOBase, allowance: Allowance, keep: bool = True) -> bytes:
    """For a stream whose size shows only at its end."""
    content = io.BytesIO()
    while block := stream.read(2**24):
        allowance.spend_bytes(name, len(block))
        content.write(block if keep else b"")
    return content.getvalue()


def _unpacked(name: str, content: bytes, allowance: Allowance) -> Iterator[tuple[str, bytes]]:
    if content.startswith(b"\x1f\x8b"):
        _drain(name, gzip.GzipFile(fileobj=io.BytesIO(content)), allowance, keep=False)
        yield name.removesuffix(".gz"), gzip.decompress(content)
    elif content.startswith(b"PK\x03\x04") and not _is_workbook(content):
        archive = _archive(name, content, allowance)
        for member in archive.infolist():
            path = PurePath(member.filename)
            if path.suffix.lower() in SUFFIXES and not path.name.startswith((".", "~")):
                with archive.open(member) as part:
                    yield path.name, part.read(member.file_size)
    else:
        yield name, content


def _parsed(name: str, content: bytes, job: Job, allowance: Allowance) -> Iterator[tuple[str, pd.DataFrame]]:
    if kind := workbooks.STATISTICAL.get(PurePath(name).suffix.lower()):
        yield name, workbooks.read_statistical(name, kind, content, job, allowance)
    elif content.startswith(b"\xd0\xcf\x11\xe0"):
        yield from workbooks.read_workbook(name, content, job, allowance)
    elif content.startswith(b"PK\x03\x04") and _is_workbook(content):
        workbooks.check_extent(name, _archive(name, content, allowance))
        yield from workbooks.read_workbook(name, content, job, allowance)
    elif content.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raise InputError(f"{name} is an archive inside an archive. Unpack it first.")
    elif content:
        yield name, read_delimited(name, content, job, allowance)


def _is_workbook(content: bytes) -> bool:
    names = zipfile.ZipFile(io.BytesIO(content)).namelist()
    if "content.xml" in names or "xl/workbook.bin" in names:
        raise InputError("OpenDocument and binary Excel workbooks cannot be read. Save the file as .xlsx or CSV.")
    return "xl/workbook.xml" in names


def _archive(name: str, content: bytes, allowance: Allowance) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(content))
    allowance.spend_bytes(name, sum(member.file_size for member in archive.infolist()))
    return archive
