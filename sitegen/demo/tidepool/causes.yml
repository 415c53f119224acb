# Made-up failures. $names are filled in for each one.
port: |
  Traceback (most recent call last):
    File "$lib/unittest/case.py", line 58, in testPartExecutor
      yield
    File "$lib/unittest/case.py", line 634, in run
      self._callTestMethod(testMethod)
    $where
      cluster = start_cluster(nodes=3)
    File "$root/tests/support/cluster.py", line 41, in start_cluster
      node.listen(pick_free_port())
    File "$root/tidepool/net/listener.py", line 88, in listen
      self._socket = socket.create_server((self.host, port))
    File "$lib/socket.py", line 940, in create_server
      raise error(err.errno, msg) from None
  OSError: [Errno 98] Address already in use (while attempting to bind on address ('127.0.0.1', $big))

  The above exception was the direct cause of the following exception:

  Traceback (most recent call last):
    File "$root/tests/support/cluster.py", line 44, in start_cluster
      raise ClusterError("the test cluster did not start") from error
  tests.support.cluster.ClusterError: the test cluster did not start
locked: |
  Traceback (most recent call last):
    $where
      log.compact()
    File "$root/tidepool/storage/compaction.py", line 131, in compact
      segment.path.unlink()
    File "$lib/pathlib.py", line 1342, in unlink
      os.unlink(self)
  PermissionError: [WinError 32] The process cannot access the file because it is being used by another process: 'C:\\Temp\\tmp$temp\\segment-$n.log'
election: |
  Traceback (most recent call last):
    $where
      leader = cluster.wait_for_leader()
    File "$root/tidepool/raft/election.py", line 207, in wait_for_leader
      raise NoQuorumError(f"no leader elected in term {term} after {waited:.2f}s")
  tidepool.raft.errors.NoQuorumError: no leader elected in term $n after ${seconds}s
iteration: |
  Traceback (most recent call last):
    $where
      group.rebalance()
    File "$root/tidepool/consumer/group.py", line 164, in rebalance
      for member_id, member in self._members.items():
  RuntimeError: dictionary changed size during iteration
loop: |
  Traceback (most recent call last):
    $where
      await producer.close()
    File "$root/tidepool/client/aio.py", line 73, in close
      await self._flusher
  RuntimeError: Task <Task pending name='Task-$n' coro=<Producer.close() at $address>> got Future attached to a different loop
checksum: |
  Traceback (most recent call last):
    $where
      records = list(reopened.read(offset=0))
    File "$root/tidepool/storage/segment.py", line 252, in read
      raise CorruptRecordError(f"checksum mismatch at offset {offset} in {self.path}")
  tidepool.storage.errors.CorruptRecordError: checksum mismatch at offset $big in /tmp/tmp$temp/orders/segment-$n.log
certificate: |
  Traceback (most recent call last):
    $where
      client.connect(tls=fixture_context())
    File "$root/tidepool/net/tls.py", line 39, in connect
      wrapped.do_handshake()
    File "$lib/ssl.py", line 1319, in do_handshake
      self._sslobj.do_handshake()
  ssl.SSLCertVerificationError: [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: certificate has expired (_ssl.c:1000)
files: |
  Traceback (most recent call last):
    $where
      topics = [broker.create_topic(name) for name in names]
    File "$root/tidepool/storage/index.py", line 57, in open
      self._file = open(path, "r+b")
  OSError: [Errno 24] Too many open files: '/var/folders/t$n/tmp$temp/topic-$big.idx'
count: |
  Traceback (most recent call last):
    $where
      self.assertEqual(len(delivered), len(sent))
  AssertionError: $n != 100
zstd: |
  Traceback (most recent call last):
    $where
      batch = codec.encode(records, level=3)
    File "$root/tidepool/codec/zstd.py", line 22, in encode
      return self._compressor.compress(payload, level=level)
  TypeError: compress() got an unexpected keyword argument 'level'
clock: |
  Traceback (most recent call last):
    $where
      bucket.take(tokens=1)
    File "$root/tidepool/quota/bucket.py", line 48, in take
      rate = self._taken / (now - self._last_refill)
  ZeroDivisionError: float division by zero
metric: |
  Traceback (most recent call last):
    $where
      exporter = MetricsExporter(registry=REGISTRY)
    File "$root/tidepool/metrics/exporter.py", line 31, in __init__
      registry.register(self._lag)
  ValueError: Duplicated timeseries in registry: {'tidepool_consumer_lag'}
setting: |
  Traceback (most recent call last):
    $where
      topic = broker.create_topic("orders")
    File "$root/tidepool/topics/config.py", line 64, in retention
      return self._settings["retention.ms"]
  KeyError: 'retention.ms'
drain: |2
      drain_test.go:64: got $n open connections after the drain, want none
redraw: |
  TypeError: Cannot read properties of undefined (reading 'offsets')
   ❯ seriesOf src/lag-chart.ts:48:31
   ❯ src/lag-chart.test.ts:27:5
dialog: |
  Error: locator.click: the dialog "Delete topic" was detached from the page
      at $root/console/e2e/topics.spec.ts:31:44
picker: |
  Error: locator.fill: the field "Reset to" is not editable
      at $root/console/e2e/consumers.spec.ts:18:39
registry: |
  Traceback (most recent call last):
    $where
      schema = fetch_schema("orders")
    File "$root/tests/support/schemas.py", line 19, in fetch_schema
      return json.load(urlopen(f"{REGISTRY}/{name}"))
    File "$lib/urllib/request.py", line 639, in http_error_default
      raise HTTPError(req.full_url, code, msg, hdrs, fp)
  urllib.error.HTTPError: HTTP Error 503: Service Unavailable
profile: |
  Traceback (most recent call last):
    $where
      assert run("produce", "orders").broker == "localhost:7400"
    File "$root/tidepool/cli/profiles.py", line 58, in current
      return self._profiles[_active]
  KeyError: 'staging'
tail: |
  Traceback (most recent call last):
    $where
      line = tail.stdout.readline()
  Failed: Timeout (>60.0s) from pytest-timeout.
schemas: |
  Traceback (most recent call last):
    $where
      schemas = SchemaClient(schema_server.url)
    File "$root/tidepool/client/schemas.py", line 23, in __init__
      self._version = self._handshake()
  tidepool.errors.NotReadyError: the schema server is still loading its snapshot
