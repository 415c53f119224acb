package com.acme.tax;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

class InvoiceTest {
    @Test
    void rounds() throws Exception {
        Steps.step("tax-rounds");
    }

    @Test
    void roundsUp() throws Exception {
        Steps.step("ok-tax-up");
    }

    @Nested
    class Abroad {
        @Test
        void rounds() throws Exception {
            Steps.step("tax-abroad");
        }
    }
}
