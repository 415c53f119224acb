package com.acme.tax;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TableTest {
    @ParameterizedTest
    @ValueSource(strings = {"NL"})
    void hasReducedRate(String country) throws Exception {
        Steps.step("tax-reduced");
    }

    @ParameterizedTest
    @ValueSource(strings = {"NL"})
    void hasZeroRate(String country) throws Exception {
        Steps.step("ok-tax-zero");
    }
}
