describe("basket", () => {
  test("totals", () => {
    const basket = undefined;
    return basket.total;
  });
  test("empties", () => expect(process.pid).toBe(0));
  test("waits", () => new Promise(() => {}), 20);
});
