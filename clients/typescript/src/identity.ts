/**
 * Makes `instanceof` hold across copies of these classes. A program has two copies if one part of it imports the package
 * and another requires it. Each class is known by its key here, because a minifier changes its name.
 */
export function shareIdentity(classes: Record<string, { prototype: object }>) {
  for (const [name, Class] of Object.entries(classes)) {
    const brand = Symbol.for(`duework.${name}`);
    Object.defineProperty(Class.prototype, brand, { value: true, configurable: true });
    Object.defineProperty(Class, Symbol.hasInstance, {
      configurable: true,
      value(this: object, value: unknown) {
        // A caller's own subclass inherits this method, and must not match every instance of its parent.
        return this === Class ? brand in Object(value) : Function.prototype[Symbol.hasInstance].call(this, value);
      },
    });
  }
}
