export default function tearDown() {
  globalThis.throwawayPostgres?.remove();
}
