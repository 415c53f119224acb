# One flake of each kind. PORT stands for a free port.
pytest:
  command: PYTHON -m pytest -q
  files:
    shop.py: |
      settings = {"currency": "EUR"}
      stock = {}
      basket = []
    test_a.py: |
      import shop
      def test_first(): pass
      def test_in_dollars(): shop.settings["currency"] = "USD"
      def test_tidies(): shop.settings["currency"] = "EUR"
      def test_stocks(): shop.stock["tea"] = 1
      def test_litters(): open("orders.txt", "w").close()
    test_b.py: |
      import shop
      shop.settings["debug"] = True
      def test_nothing(): pass
    test_port.py: |
      import socket, time
      def serve():
          with socket.create_server(("127.0.0.1", PORT)):
              time.sleep(0.05)
      def test_admin(): serve()
    test_z.py: |
      import datetime, os, random, threading, time, uuid
      import shop, test_port
      def test_victim(): assert shop.settings["currency"] == "EUR"
      def test_brittle(): assert shop.stock["tea"]
      def test_imported(): assert "debug" not in shop.settings
      def test_file(): assert not os.path.exists("orders.txt")
      def test_repeat():
          shop.basket.append("tea")
          assert shop.basket == ["tea"]
      def test_random(): assert random.random() > 0.1
      def test_uuid(): assert uuid.uuid4().hex[0] not in "01"
      def test_hash(): assert list({"tea", "jam"}) == ["tea", "jam"]
      def test_zone(): assert datetime.datetime.fromtimestamp(0).year == 1970
      def test_midnight(): assert datetime.date.today() == datetime.date.today()
      def test_month():
          today = datetime.date.today()
          if (today.month, today.day) == (1, 31) or today.day == 31 and today.month < 12:
              today.replace(month=2)
      def test_thread():
          done = []
          threading.Thread(target=done.append, args=[1]).start()
          time.sleep(0.15)
          assert done
      def test_port_taken(): test_port.serve()
      def test_address(): assert time.perf_counter_ns() // 1000 % 3
      def test_broken(): shop.stock["jam"]
      def test_mtime(tmp_path):
          (tmp_path / "new").touch()
          assert abs((tmp_path / "new").stat().st_mtime - time.time()) < 3600
  flakes:
    test_z.py::test_victim: [order, test_a.py::test_in_dollars]
    test_brittle: [order, test_a.py::test_stocks]
    test_z.py::test_imported: [order, test_b.py::test_nothing]
    test_z.py::test_file: [order, test_a.py::test_litters]
    test_z.py::test_repeat: [repeat]
    test_z.py::test_random: [random]
    test_z.py::test_uuid: [random]
    test_z.py::test_hash: [hash-seed]
    test_z.py::test_zone: [time-zone]
    test_z.py::test_midnight: [clock]
    test_z.py::test_month: [clock]
    test_z.py::test_thread: [timing]
    test_z.py::test_port_taken: [parallel, test_port.py::test_admin]
    test_z.py::test_address: [chance]
    test_z.py::test_broken: [always]

go:
  command: go test ./...
  files:
    go.mod: "module example.com/shop\ngo 1.22\n"
    admin/admin_test.go: |
      package admin
      import ("net"; "testing"; "time")
      func TestAdmin(t *testing.T) {
          l, err := net.Listen("tcp", "127.0.0.1:PORT")
          if err != nil { t.Fatal(err) }
          time.Sleep(50 * time.Millisecond)
          l.Close()
      }
    till/till_test.go: |
      package till
      import ("net"; "sync/atomic"; "testing"; "time")
      var currency, stock, basket = "EUR", 0, 0
      var drawer atomic.Int32
      func TestVictim(t *testing.T) { if currency != "EUR" { t.Fatal("in", currency) } }
      func TestTable(t *testing.T) {
          t.Run("euros", func(t *testing.T) {})
          t.Run("dollars", func(t *testing.T) { currency = "USD" })
      }
      func TestStocks(t *testing.T) { stock = 1 }
      func TestBrittle(t *testing.T) { if stock == 0 { t.Fatal("no stock") } }
      func TestRepeat(t *testing.T) { if basket++; basket > 1 { t.Fatal("full basket") } }
      func TestZone(t *testing.T) { if time.Unix(0, 0).Year() != 1970 { t.Fatal("wrong year") } }
      func TestSlow(t *testing.T) {
          start := time.Now()
          time.Sleep(100 * time.Millisecond)
          if time.Since(start) > 130*time.Millisecond { t.Fatal("too slow") }
      }
      func TestMap(t *testing.T) {
          for key := range map[int]bool{0: true, 1: true, 2: true, 3: true} {
              if key != 0 { t.Fatal("out of order") }
              break
          }
      }
      func TestPort(t *testing.T) {
          l, err := net.Listen("tcp", "127.0.0.1:PORT")
          if err != nil { t.Fatal(err) }
          l.Close()
      }
      func TestOpens(t *testing.T) { t.Parallel(); drawer.Add(1); time.Sleep(60 * time.Millisecond); drawer.Add(-1) }
      func TestShut(t *testing.T) {
          t.Parallel()
          time.Sleep(20 * time.Millisecond)
          if drawer.Load() > 0 { t.Fatal("the drawer is open") }
      }
  flakes:
    TestVictim: [order, TestTable/dollars]
    TestBrittle: [order, TestStocks]
    TestRepeat: [repeat]
    TestZone: [time-zone]
    TestSlow: [timing]
    TestMap: [chance]
    TestPort: [parallel, ./admin]
    TestShut: [parallel, TestOpens]

javascript:
  files:
    package.json: "{}"
    test/admin.test.js: |
      IMPORTS
      it("serves the admin", async () => {
        const server = require("net").createServer();
        await new Promise((done, fail) => server.on("error", fail).listen(PORT, "127.0.0.1", done));
        await new Promise((done) => setTimeout(done, 900));
        server.close();
      });
    test/till.test.js: |
      IMPORTS
      const assert = require("assert");
      let currency = "EUR", stock = 0;
      describe("till", () => {
        it("stocks", () => { stock = 1; });
        it("sells dollars", () => { currency = "USD"; });
        it("sells euros", () => assert.equal(currency, "EUR"));
        it("has stock", () => assert.ok(stock));
        it("draws a ticket", () => assert.ok(Math.random() > 0.15));
        it("knows the epoch", () => assert.equal(new Date(0).getFullYear(), 1970));
        it("dates a receipt", () => assert.equal(new Date().getDate(), new Date().getDate()));
        it("is quick", async () => {
          const start = performance.now();
          await new Promise((done) => setTimeout(done, 100));
          assert.ok(performance.now() - start < 135);
        });
        it("listens", async () => {
          const server = require("net").createServer();
          await new Promise((done) => setTimeout(done, 200));
          await new Promise((done, fail) => server.on("error", fail).listen(PORT, "127.0.0.1", done));
          server.close();
        });
      });
  flakes:
    sells euros: [order, sells dollars]
    has stock: [order, stocks]
    draws a ticket: [random]
    knows the epoch: [time-zone]
    dates a receipt: [clock]
    is quick: [timing]
    listens: [parallel, test/admin.test.js]
