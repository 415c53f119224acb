package org.apache.maven.eventspy;

/** Stands in for Maven's class while SitegenGate is compiled. ./mvnw may not have fetched Maven yet. */
public abstract class AbstractEventSpy {}
