/** The prelude's one way out: a call in JSON. It gives nothing once the code has been stopped. */
declare function host(request: string): string | undefined;
