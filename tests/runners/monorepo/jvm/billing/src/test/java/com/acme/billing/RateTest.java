package com.acme.billing;

import org.junit.Test;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

@RunWith(Parameterized.class)
public class RateTest {
    @Parameterized.Parameters(name = "{index}: {0}")
    public static Object[] currencies() {
        return new Object[] {"US dollar", "euro, cents"};
    }

    @Parameterized.Parameter
    public String currency;

    @Test
    public void converts() throws Exception {
        Steps.step(currency.startsWith("euro") ? "billing-euro" : "ok-billing-dollar");
    }
}
