package com.acme.billing;

import org.junit.Test;

public class InvoiceTest {
    @Test
    public void rounds() throws Exception {
        Steps.step("billing-rounds");
    }

    @Test
    public void roundsUp() throws Exception {
        Steps.step("ok-billing-up");
    }
}
