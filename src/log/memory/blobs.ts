import { decode, encode } from "../codec.ts";
import type { Address, Blobs } from "../port.ts";
import { checkToken, pathOf } from "../tokens.ts";

interface Shelf {
  owner: Address;
  blobs: Map<string, { seq: number; bytes: Uint8Array }>;
}

export class BlobData {
  readonly shelves = new Map<string, Shelf>();
  lastSeq = 0;

  purge(address: Address, through = Infinity): void {
    const blobs = this.shelves.get(pathOf(address))?.blobs;
    for (const [name, { seq }] of blobs ?? []) if (seq <= through) this.delete(address, name);
  }

  delete(address: Address, name: string): void {
    const blobs = this.shelves.get(pathOf(address))?.blobs;
    blobs?.delete(name);
    if (blobs?.size === 0) this.shelves.delete(pathOf(address));
  }
}

export function memoryBlobs(data: BlobData, checkOpen: () => void): Blobs {
  const shelfOf = (address: Address): Shelf => {
    checkOpen();
    return data.shelves.get(pathOf(address)) ?? { owner: { ...address }, blobs: new Map() };
  };
  return {
    async put(address, name, value) {
      const shelf = shelfOf(address);
      shelf.blobs.set(checkToken(name), { seq: ++data.lastSeq, bytes: encode(value) });
      data.shelves.set(pathOf(address), shelf);
    },
    async get(address, name) {
      const blob = shelfOf(address).blobs.get(checkToken(name));
      return blob && decode(blob.bytes);
    },
    async delete(address, name) {
      checkOpen();
      data.delete(address, checkToken(name));
    },
    async owners(scope) {
      checkOpen();
      return [...data.shelves.values()].flatMap(({ owner }) => (owner.scope === scope ? [{ ...owner }] : []));
    },
  };
}
