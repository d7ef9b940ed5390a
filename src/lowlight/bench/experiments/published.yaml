# Figures as their papers print them; none was measured here.

denoise:  # NAI2, Table 2
  ircnn: {psnr: 34.6645, parameters: 190000}
  ircnn+level: {psnr: 35.2346, parameters: 290000}
  dncnn: {psnr: 28.6796, parameters: 560000}
  dncnn+level: {psnr: 35.6878, parameters: 660000}
  cbdnet: {psnr: 36.6844, parameters: 4360000}
  cbdnet+level: {psnr: 37.0639, parameters: 4340000}

nai2:  # NAI2, Tables 5 and 6
  M1: {psnr: 18.1820, ssim: 0.5175, loe: 195.1463, niqe: 8.7650}
  M2: {psnr: 15.2660, ssim: 0.5162, loe: 1277.8000, niqe: 5.8762}
  M3: {psnr: 20.0589, ssim: 0.7009, loe: 373.0177, niqe: 5.1661}
  M4: {psnr: 19.2083, ssim: 0.6783, loe: 418.1006, niqe: 4.8808}
  M5: {psnr: 10.8484, ssim: 0.2553}
  M6: {psnr: 10.5643, ssim: 0.2835}
  M7: {psnr: 18.1820, ssim: 0.5175}
  M8: {psnr: 20.1610, ssim: 0.6023}
  nai2: {psnr: 20.3721, ssim: 0.7183, loe: 356.2606, niqe: 5.4132}

progretinex:  # Progressive Retinex, Tables 3, 4 and 5
  baseline: {psnr: 22.85, ssim: 0.907}
  iter0: {psnr: 19.86, ssim: 0.883}
  iter1: {psnr: 21.78, ssim: 0.895}
  iter2: {psnr: 22.20, ssim: 0.897}
  iter3: {psnr: 22.78, ssim: 0.911}
  iter4: {psnr: 23.13, ssim: 0.911}
  iter5: {psnr: 23.12, ssim: 0.910}
  intermediate1: {psnr: 20.69, ssim: 0.797}
  intermediate2: {psnr: 17.56, ssim: 0.761}
  intermediate3: {psnr: 16.46, ssim: 0.740}
  intermediate4: {psnr: 15.87, ssim: 0.725}
  intermediate5: {psnr: 15.50, ssim: 0.714}
  constant0.00: {psnr: 18.32, ssim: 0.760}
  constant0.04: {psnr: 20.84, ssim: 0.770}
  constant0.08: {psnr: 21.66, ssim: 0.825}
  constant0.12: {psnr: 22.55, ssim: 0.868}
  constant0.16: {psnr: 22.07, ssim: 0.846}
  constant0.20: {psnr: 21.6, ssim: 0.821}
