def test_health(step):
    step("ok-worker-health")


class TestOrders:
    def test_pool(self, step):
        step("worker-pool")
