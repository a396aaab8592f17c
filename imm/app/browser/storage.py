"""Keeps each page's work for as long as its tab lives.

sessionStorage belongs to one tab but holds only a few MB, so it gets an index and a key. The
contents go to the browser's cache, encrypted with that key: once the tab is gone, nobody can read
them. They are plain data, and nothing from here is ever unpickled.
"""

import asyncio
import json
import os
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from pyodide.ffi import JsException
from pyscript import window
from pyscript.ffi import is_none, to_js

from imm.errors import InputError

Parts: TypeAlias = Mapping[str, bytes]

# What closed tabs left behind is deleted at this age. An open tab writes its own again.
_LIFE_SECONDS = 14 * 24 * 3600
# Without a secure address there is no cache; a setting or a full disk raises an error.
_REFUSALS = (AttributeError, JsException)
_GONE = "The browser no longer has what this tab stored. Open your files or your project again."


class Storage:
    def __init__(self, on_change: Callable[[], object]) -> None:
        self.refused: set[str] = set()  # the pages whose latest work is not stored
        self._on_change = on_change
        # Sites of one GitHub account share their storage.
        self._name = f"imm-work {window.location.pathname.removesuffix('index.html')}"
        self._latest: dict[str, Parts] = {}
        self._addresses: dict[str, dict[bytes, str]] = {}
        self._due: set[str] = set()
        self._writer: asyncio.Task[None] | None = None
        self._cleared = False

    @property
    def is_writing(self) -> bool:
        return self._writer is not None and not self._writer.done()

    def keep(self, page: str, parts: Parts) -> None:
        """Store these in place of the page's earlier ones. Only what has changed is written."""
        if parts != self._latest.get(page) and not self._cleared:
            self._latest[page] = parts
            self._due.add(page)
            self._start_writing()

    def renew(self) -> None:
        """Write again what a copy of this tab, or the browser, has deleted meanwhile."""
        self._due.update(self._latest)
        self._start_writing()

    async def kept(self, page: str) -> Parts:
        """What the page stored before this load. Raises `InputError` if some of it is gone."""
        try:
            index = self._index(page)
        except _REFUSALS:
            return {}
        try:
            parts = {name: await self._read(address) for name, address in index.items()}
        except _REFUSALS:
            raise InputError(_GONE) from None
        self._addresses[page] = {parts[name]: address for name, address in index.items()}
        return parts

    async def clear(self, pages: tuple[str, ...]) -> None:
        self._cleared = True
        self._latest.clear()
        self._due.clear()
        if self._writer:
            await self._writer
        try:
            window.sessionStorage.removeItem(f"{self._name} key")
            indexes = [self._index(page) for page in pages]
            for page in pages:
                window.sessionStorage.removeItem(f"{self._name} {page}")
            cache = await window.caches.open(self._name)
            for address in (address for index in indexes for address in index.values()):
                await cache.delete(address)
        except _REFUSALS:
            return  # then nothing was stored

    def _start_writing(self) -> None:
        if self._due and not self.is_writing:
            self._writer = asyncio.ensure_future(self._write_what_is_due())

    async def _write_what_is_due(self) -> None:
        while self._due:
            page = self._due.pop()
            try:
                await self._write(page, self._latest[page])
                self.refused.discard(page)
            except _REFUSALS:
                self.refused.add(page)
            self._on_change()

    async def _write(self, page: str, parts: Parts) -> None:
        """The index changes only when all that it names is there."""
        earlier, known = self._index(page), self._addresses.setdefault(page, {})
        cache = await window.caches.open(self._name)
        present = {request.url for request in await cache.keys()}
        for content in parts.values():
            if known.get(content) not in present:
                known[content] = await self._put(cache, content)
                present.add(known[content])
        index = {name: known[content] for name, content in parts.items()}
        window.sessionStorage.setItem(f"{self._name} {page}", json.dumps(index))
        self._addresses[page] = {content: known[content] for content in parts.values()}
        replaced = {*earlier.values(), *known.values()} - {*index.values()}
        for address in replaced | self._abandoned(present):
            await cache.delete(address)

    def _abandoned(self, addresses: set[str]) -> set[str]:
        old = (a for a in addresses if time.time() - int(a.split("/")[-2]) > _LIFE_SECONDS)
        own = "".join(window.Object.values(window.sessionStorage))
        return {address for address in old if address not in own}

    def _index(self, page: str) -> dict[str, str]:
        return dict(json.loads(window.sessionStorage.getItem(f"{self._name} {page}") or "{}"))

    async def _put(self, cache: Any, content: bytes) -> str:
        address = f"{window.location.origin}/imm-work/{time.time():.0f}/{os.urandom(12).hex()}"
        await cache.put(
            address, window.Response.new(await self._coded("encrypt", address, content))
        )
        return address

    async def _read(self, address: str) -> bytes:
        response = await (await window.caches.open(self._name)).match(address)
        if is_none(response):
            raise InputError(_GONE)
        plain = await self._coded("decrypt", address, await response.arrayBuffer())
        return bytes(plain.to_bytes())

    async def _coded(self, way: str, address: str, content: Any) -> Any:
        """An address ends in the nonce of its content."""
        subtle, item = window.crypto.subtle, f"{self._name} key"
        secret = window.sessionStorage.getItem(item) or os.urandom(32).hex()
        window.sessionStorage.setItem(item, secret)
        raw, nonce = map(bytes.fromhex, (secret, address.split("/")[-1]))
        key = await subtle.importKey("raw", to_js(raw), "AES-GCM", False, to_js([way]))
        cipher = to_js({"name": "AES-GCM", "iv": nonce})
        return await getattr(subtle, way)(cipher, key, to_js(content))
