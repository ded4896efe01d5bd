import { generateKeyPairSync } from 'node:crypto';
import { SignJWT } from 'jose';

export const SECRET = 'a-shared-secret-of-at-least-32-bytes';

export function keyPair(algorithm = 'RS256') {
  const { publicKey, privateKey } =
    algorithm === 'ES256'
      ? generateKeyPairSync('ec', { namedCurve: 'P-256' })
      : generateKeyPairSync('rsa', { modulusLength: 2048 });
  return {
    privateKey,
    pem: publicKey.export({ type: 'spki', format: 'pem' }),
    jwk: publicKey.export({ format: 'jwk' }),
  };
}

/** A token for user u1 that lasts an hour, signed with `SECRET` unless told otherwise. */
export function signed(claims = {}, { alg = 'HS256', key = new TextEncoder().encode(SECRET), kid } = {}) {
  return new SignJWT({ sub: 'u1', exp: Math.floor(Date.now() / 1000) + 3600, ...claims })
    .setProtectedHeader({ alg, kid })
    .sign(key);
}
