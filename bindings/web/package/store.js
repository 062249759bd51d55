// The browser's database, with promises.

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function outcome(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

export class Store {
  #database;

  /**
   * @param {string} name
   * @param {string[]} tables
   */
  constructor(name, tables) {
    const opening = indexedDB.open(name, 1);
    opening.onupgradeneeded = () => tables.forEach((table) => opening.result.createObjectStore(table));
    this.#database = outcome(opening);
  }

  /**
   * @template T
   * @param {string} table
   * @param {(table: IDBObjectStore) => IDBRequest<T>} ask
   * @returns {Promise<T>}
   */
  async read(table, ask) {
    return outcome(ask((await this.#database).transaction(table).objectStore(table)));
  }

  /**
   * @param {string} table
   * @param {(table: IDBObjectStore) => unknown} change
   */
  async write(table, change) {
    const transaction = (await this.#database).transaction(table, "readwrite");
    change(transaction.objectStore(table));
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
  }
}
